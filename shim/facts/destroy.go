package facts

import (
	"strings"

	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/proc"
)

// MayDestroy reports whether the shim has to hold the uncommitted work while the call runs. A pull
// and a shell alias leave that to the calls that they start, which reach the shim too.
func (f *Facts) MayDestroy() bool {
	if f.Git.Path == "" || f.Inv.Is("pull") || snapshot.Harmless(f.Inv) {
		return false
	}
	return f.Inv.Builtin() || !strings.HasPrefix(f.Config().Get("alias."+f.Inv.Command), "!")
}

// Nests reports whether the git calls that this one starts have to reach the shim.
func (f *Facts) Nests() bool { return f.RunsUserText() || f.Inv.Is("pull") }

// IsStepOfPull reports whether git pull itself makes the call. The variable proves nothing by
// itself: that pull must be this process's parent.
func (f *Facts) IsStepOfPull() bool {
	if !f.Nest.Pull || f.Git.Path == "" || !f.Inv.Is("fetch", "merge", "merge-base", "rebase", "submodule") {
		return false
	}
	parent := ""
	for ancestor := range proc.Ancestors() {
		if parent != "" {
			return parent == "git" && ancestor.PID == f.Nest.PID
		}
		parent = ancestor.Name
	}
	return false
}
