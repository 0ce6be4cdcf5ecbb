// Command floor is the least that any shim in Go can cost: it only execs git.
package main

import (
	"os"
	"syscall"
)

func main() { panic(syscall.Exec(os.Getenv("REAL_GIT"), os.Args, os.Environ())) }
