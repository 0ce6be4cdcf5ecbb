// Command gitlatch-shim is installed as git, ahead of real git on PATH.
package main

import (
	"os"

	"gitlatch/shim"
)

func main() { os.Exit(shim.Main(os.Args, os.Environ())) }
