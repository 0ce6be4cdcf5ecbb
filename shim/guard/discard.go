package guard

import (
	"gitlatch/config"
	"gitlatch/shim/facts"
)

// Discarding is the finding for a call that destroyed work, and has been taken back. It is the
// one guard that looks after git has run: see shim/snapshot.go.
func Discarding(f *facts.Facts, what string, stashable bool) Finding {
	finding := Finding{
		Rule: config.Discard, Mode: config.Refuse,
		What:  what + ", so it has been taken back",
		Why:   "That work is nowhere else, and may be someone else's.",
		Do:    "Leave it in place.",
		Stuck: "If it really has to go",
	}
	if stashable {
		finding.Do = "Set it aside first, then run the command again:"
		finding.Steps = []string{gitHere(f, "stash", "push", "--include-untracked")}
	}
	return finding
}
