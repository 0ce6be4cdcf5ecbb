package shim

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

func mayDiscard(inv *argv.Invocation) bool {
	return inv.Is("checkout", "restore", "stash drop", "stash clear") ||
		inv.Is("reset") && resetsHard(inv) ||
		inv.Is("switch", "worktree remove") && inv.On("force", "discard-changes") ||
		inv.Is("rm") && inv.On("force") && !inv.On("dry-run") ||
		inv.Is("clean") && !inv.On("dry-run") ||
		inv.Is("branch") && (inv.On("D") || inv.On("delete") && inv.On("force")) && !inv.On("remotes")
}

func resetsHard(inv *argv.Invocation) bool {
	mode, _ := inv.Last("hard", "soft", "mixed", "merge", "keep")
	return mode.Name == "hard" && mode.On
}

// discard finds work that the call would destroy.
func discard(c *Call) []Finding {
	if c.Ahead && !c.surveysAhead() {
		return nil
	}
	var plan *snapshot.Plan
	switch c.Inv.Command {
	case "stash":
		plan = c.droppedStashes()
	case "branch":
		plan = c.droppedBranches()
	case "worktree":
		plan = c.removedWorktree()
	case "clean":
		plan = c.cleaned()
	default:
		plan = c.overwritten()
	}
	if plan == nil || !plan.Loses() {
		return nil
	}
	f := Finding{
		What: "git " + c.Inv.Name() + " would destroy " + plan.Summary(),
		Why:  "That work is nowhere else, and may be someone else's.",
		Do:   "Leave it in place. If it really has to go, stop and ask the user.",
		loss: plan,
	}
	if len(plan.Paths) > 0 && !c.Inv.Is("worktree") {
		f.Do, f.Steps = "Set it aside first, then run the command again:", []string{c.gitHere("stash", "push", "--include-untracked")}
	}
	return []Finding{f}
}

// surveysAhead reports whether a foreseen call is worth a look. A snapshot is the shim's to make,
// and git status must not run the filters of a line that nobody has approved.
func (c *Call) surveysAhead() bool {
	return c.Policy.Mode(config.Discard, true) == config.Refuse && !c.Inv.Is("worktree", "rm") && !files.Exists(c.Repo().WorkTree+"/.gitmodules") &&
		!slices.ContainsFunc(c.Config(), func(e git.Entry) bool { return strings.HasPrefix(e.Key, "filter.") })
}

// saveSnapshot keeps what the call would destroy, or else refuses the call.
func (d *Decision) saveSnapshot(record *audit.Record) {
	c := d.Call
	for _, f := range d.Findings {
		if f.loss == nil || f.Mode == config.Observe || d.Verdict == audit.Refuse {
			continue
		}
		var words []string
		for _, word := range audit.RedactArgs(c.Inv.Args[:min(len(c.Inv.Args), 40)]) {
			words = append(words, word)
		}
		if err := c.Snapshots().Save(record.ID, "git "+text.Command(words...), f.loss); err != nil {
			d.refuse(trouble(config.Discard, f.What+", which could not be saved first", err,
				"Free some space, or make the git folder writable, and run the command again. If you cannot, stop and tell the user."))
			return
		}
		record.Snapshot = record.ID
		d.snapshot = fmt.Sprintf("saved %s first; to restore: gitlatch undo %s", f.loss.Summary(), record.ID)
	}
}

// Snapshots returns the repository's.
func (c *Call) Snapshots() snapshot.Store {
	return snapshot.Store{Repo: c.Repo(), Git: c.Git, Limits: c.Policy.Snapshots}
}
