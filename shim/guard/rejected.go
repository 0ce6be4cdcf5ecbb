package guard

import (
	"fmt"
	"strings"

	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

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
		finding.Do, finding.Stuck, finding.Unable = "Put that right, then run the command again.", "If you cannot", true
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
