package proc

import (
	"path/filepath"
	"strings"
)

// RunsGit reports whether a process id belongs to a live git or gitlatch. A signal would also
// reach a process that is dead but not reaped, or another that got the id since.
func RunsGit(pid int) bool {
	args := Process{PID: pid}.Args()
	return len(args) > 0 && strings.HasPrefix(filepath.Base(args[0]), "git")
}
