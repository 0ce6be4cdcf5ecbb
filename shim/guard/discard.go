package guard

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/facts"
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
func discard(f *facts.Facts) ([]Finding, error) {
	if f.Line != nil && !surveysAhead(f) {
		return nil, f.Err()
	}
	var plan *snapshot.Plan
	switch f.Inv.Command {
	case "stash":
		plan = droppedStashes(f)
	case "branch":
		plan = droppedBranches(f)
	case "worktree":
		plan = removedWorktree(f)
	case "clean":
		plan = cleaned(f)
	default:
		plan = overwritten(f)
	}
	if plan == nil || !plan.Loses() {
		return nil, f.Err()
	}
	finding := Finding{
		What:  "git " + f.Inv.Name() + " would destroy " + plan.Summary(),
		Why:   "That work is nowhere else, and may be someone else's.",
		Do:    "Leave it in place.",
		Stuck: "If it really has to go",
		Loss:  plan,
	}
	if len(plan.Paths) > 0 && !f.Inv.Is("worktree") {
		finding.Do, finding.Steps = "Set it aside first, then run the command again:", []string{gitHere(f, "stash", "push", "--include-untracked")}
	}
	return []Finding{finding}, f.Err()
}

// surveysAhead reports whether a foreseen call is worth a look. A snapshot is the shim's to make,
// and git status must not run the filters of a line that nobody has approved.
func surveysAhead(f *facts.Facts) bool {
	return f.Policy.Mode(config.Discard, true) == config.Refuse && !f.Inv.Is("worktree", "rm") && !files.Exists(f.Repo().WorkTree+"/.gitmodules") &&
		!slices.ContainsFunc(f.Config(), func(e git.Entry) bool { return strings.HasPrefix(e.Key, "filter.") })
}
