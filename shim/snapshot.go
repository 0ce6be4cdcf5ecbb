package shim

import (
	"fmt"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// saveSnapshot keeps what the call would destroy, or else refuses the call.
func (c *call) saveSnapshot() {
	for _, finding := range c.Findings {
		if finding.Loss == nil || finding.Mode == config.Observe || c.Verdict == audit.Refuse {
			continue
		}
		var words []string
		for _, word := range audit.RedactArgs(c.Call.Args[:min(len(c.Call.Args), 40)]) {
			words = append(words, word)
		}
		if err := Snapshots(c.Facts).Save(c.attempt.ID, "git "+text.Command(words...), finding.Loss); err != nil {
			c.overturn(guard.Trouble(config.Discard, finding.What+", which could not be saved first", err, "free some space, or make the git folder writable"))
			return
		}
		c.attempt.Snapshot = c.attempt.ID
		say(fmt.Sprintf("saved %s first; to restore: gitlatch undo %s", finding.Loss.Summary(), c.attempt.ID))
	}
}

// Snapshots returns those of a call's repository.
func Snapshots(f *facts.Facts) snapshot.Store {
	return snapshot.Store{Repo: f.Repo(), Git: f.Git, Limits: f.Policy.Snapshots}
}
