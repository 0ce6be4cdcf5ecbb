// The runtime's upkeep for long-running servers costs a short program about a twentieth of its start.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0

// Command gitlatch-shim is installed as git, ahead of real git on PATH.
package main

import (
	"os"

	"gitlatch/shim"
)

func main() { os.Exit(shim.Main(os.Args, os.Environ())) }
