package agent

import (
	"gitlatch/argv"
	"gitlatch/internal/sys/proc"
)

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
	}
	return Identity{}
}
