package git

import (
	"fmt"
	"syscall"
)

// Exec replaces this process with git. It returns only if that fails.
func (g Client) Exec(args, env []string) error {
	return Exec(g.Path, args, g.marked(env))
}

// Exec replaces this process with a program, which ignores the signals that this one was told to.
func Exec(path string, args, env []string) error {
	ignoreInherited()
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, args, env))
}
