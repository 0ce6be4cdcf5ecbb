// Package proc looks at the processes above this one.
package proc

import (
	"iter"
	"os"
)

// Process is one running program.
type Process struct {
	PID    int
	Name   string
	parent int
}

// Ancestors yields the parent, its parent and so on, as far as the system shows them.
func Ancestors() iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for pid := os.Getppid(); pid > 0; {
			process, err := lookup(pid)
			if err != nil || !yield(process) {
				return
			}
			pid = process.parent
		}
	}
}
