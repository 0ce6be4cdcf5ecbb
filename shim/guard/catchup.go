package guard

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

// CatchUp runs the commit hooks on unchecked work, in a private checkout. If it passes, the
// finding is inert and has the receipts, whose How is how.
func CatchUp(f *facts.Facts, work receipt.Work, trial *receipt.Trial, how string) (Finding, error) {
	commits := text.Count(len(work.Unchecked()), "commit")
	finding, missing, err := Missing(f, hooks.CommitEvents)
	if err != nil {
		return finding, err
	}
	if missing {
		finding.What = commits + " cannot be checked, because " + finding.What
		finding.Unchecked, finding.Unable = work.Unchecked(), true
		return finding, f.Err()
	}
	standard := f.Standard(f.TreeAt(work.Tip))
	fmt.Fprintf(os.Stderr, "gitlatch: running the commit hooks on %s that they have not passed\n", commits)

	failure, err := trial.Run(work)
	if err := cmp.Or(err, f.Err()); err != nil {
		return Finding{}, err
	}
	finding = Finding{Inert: true, What: "the hooks passed " + commits + " late", Receipts: trial.Passed(work, how, standard)}
	if failure != nil {
		finding = rejected(f, work, failure)
	}
	finding.Unchecked = work.Unchecked()
	return finding, nil
}

// Missing returns the finding for latched gates of some events that are gone, if any are.
func Missing(f *facts.Facts, events []string) (finding Finding, missing bool, err error) {
	gone, err := f.MissingGates(events)
	if len(gone) == 0 {
		return finding, false, err
	}
	return restoring(f, gone), true, f.Err()
}

// TrialOf sets up a run of the commit hooks on a tip, without whatever in the call would turn them off.
func TrialOf(f *facts.Facts, tip, branch string) *receipt.Trial {
	switches := f.Suspects()
	for _, off := range offSwitches(f) {
		if off.known || len(off.gates) > 0 {
			switches = append(switches, off.Part)
		}
	}
	return &receipt.Trial{Git: f.Git.For(f.Inv.Without(switches...)), Config: f.Configured().Config,
		Hooks: f.CommitHooks(), Tree: f.TreeAt(tip), Branch: branch, Temp: f.TempDir()}
}

// rejected words the finding for work that has not passed its hooks late either.
func rejected(f *facts.Facts, work receipt.Work, failure *receipt.Failure) Finding {
	commits, hook := text.Count(len(work.Unchecked()), "commit"), "the "+failure.Event+" hook"
	finding := Finding{
		Details: quoteOutput(failure.Output),
		Output:  failure.Output,
		Why:     "That work was committed without the hook, and has to pass it before it leaves.",
		Stuck:   "If the hook is broken",
	}
	atHead := work.Tip == f.Repo().Head
	switch {
	case failure.Unable != "":
		finding.What = fmt.Sprintf("%s cannot check %s: %s", hook, commits, failure.Unable)
		finding.Do, finding.Stuck, finding.Unable = "Install what it needs, then run the command again.", "If you cannot", true
		if failure.Output == "" {
			finding.Do = "Put that right, then run the command again."
		}
		if failure.Manager != nil {
			finding.Do = "Install " + failure.Manager.Name + ", or the project's dependencies. Then run this, and the command again:"
			finding.Steps = []string{atTop(f, f.CommitHooks().Install(failure.Manager, failure.Event))}
		}
	case failure.Event == hooks.CommitMsg:
		finding.What = fmt.Sprintf("%s rejects the message of %.12s", hook, failure.Commit)
		finding.Do = "Give that commit a message that passes, with `git commit --amend`. Then run the command again."
		if failure.Commit != f.Repo().Head {
			finding.Do = "Give that commit a message that passes: mark it `reword` in `git rebase -i`. Then run the command again."
		}
	case failure.Patch != "":
		finding.What = fmt.Sprintf("%s changes the work of %s", hook, commits)
		if failure.Rejected {
			finding.What = fmt.Sprintf("%s rejects the work of %s, and changes it", hook, commits)
		}
		finding.Do = "Apply its changes, fix whatever else it reports, and commit. Then run the command again:"
		finding.Steps = []string{gitHere(f, "apply", "--index", failure.Patch)}
	default:
		finding.What = fmt.Sprintf("%s rejects the work of %s", hook, commits)
		finding.Do = "Fix what it reports in a further commit, then run the command again."
		finding.Else = "If that is a secret, amend the commit that added it instead, or the history would publish it."
	}
	if !atHead && failure.Unable == "" {
		finding.Why += fmt.Sprintf(" It ends at %.12s, which is not checked out here: switch to it first.", work.Tip)
	}
	return finding
}

// quoteOutput marks a hook's words as its own, and keeps both ends of a long report.
func quoteOutput(output string) []string {
	const most = 200
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(output)) {
		lines = append(lines, fmt.Sprintf("| %.1000s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	if len(lines) <= most {
		return lines
	}
	return append(append(lines[:most/2:most/2], "("+text.Count(len(lines)-most, "more line")+")"), lines[len(lines)-most/2:]...)
}
