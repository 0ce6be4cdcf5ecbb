package agent

import (
	"runtime"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/sys/proc"
)

// programs are runtimes by the name of their process. Editors are left out: people type in them.
var programs = []string{"claude", "codex", "copilot", "cursor-agent", "opencode"}

// Caller returns the agent whose marker is in env, or on any process above this one.
// So a call that unsets the markers is still its agent's.
func Caller(env argv.Env) Identity {
	if found := Detect(env.Get); found.Name != "" {
		return found
	}
	for ancestor := range proc.Ancestors() {
		if found := Detect(argv.Env(ancestor.Environ()).Get); found.Name != "" {
			return found
		}
		// macOS hides the environment of its own shells, which is where the markers begin.
		if runtime.GOOS == "darwin" && slices.Contains(programs, ancestor.Name) {
			return Identity{Name: strings.TrimSuffix(ancestor.Name, "-agent")}
		}
	}
	return Identity{}
}
