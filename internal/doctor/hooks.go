package doctor

import (
	"cmp"
	"strings"
	"time"

	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// hooks says whether the hooks of the caller's repository can run here.
func (e *exam) hooks() {
	const name = "this repository"
	f := e.here()
	if f.Repo() == nil {
		e.note(name, cmp.Or(f.Err(), errNoRepo).Error(), "")
		return
	}
	gone, missing, err := guard.Missing(f, hooks.Events)
	declared, _, uninstalled := guard.Uninstalled(f)
	names := hooks.Names(f.Configured().Gates)
	err = cmp.Or(err, f.Err())
	switch {
	case err != nil:
		e.fail(name, err.Error(), "")
	case missing:
		e.fail(name, gone.What, strings.Join(gone.Steps, "; "))
	case uninstalled:
		e.note(name, declared.What, strings.Join(declared.Steps, "; "))
	case len(names) == 0:
		e.note(name, "it has no hooks that can reject", "")
	default:
		e.ok(name, "git runs "+text.List(names))
		e.preCommit(f)
	}
}

// preCommit starts the real hook as a push would: in a private checkout, here with nothing staged.
func (e *exam) preCommit(f *facts.Facts) {
	const name = hooks.PreCommit
	head := f.Repo().Head
	trial := guard.TrialOf(f, head, f.Repo().Branch)
	trial.Hooks, trial.Patience = f.Configured().Definition(name), 15*time.Second
	if head == "" || len(trial.Hooks.Gates) == 0 {
		return
	}
	nothing := receipt.Commit{Commit: git.Commit{Parents: []string{head}}}
	failure, err := trial.Run(receipt.Work{Tip: head, Commits: []receipt.Commit{nothing}})
	switch {
	case err != nil:
		e.fail(name, "it cannot be run in a private checkout: "+err.Error(), "set TMPDIR to a writable folder where programs may run")
	case failure != nil && failure.Unable != "":
		e.fail(name, strings.TrimSpace("it cannot do its job: "+failure.Unable+". "+lastLine(failure.Output)), "install what the hook needs")
	case failure != nil && failure.Rejected:
		e.note(name, "it runs, and rejects a commit that changes nothing: "+lastLine(failure.Output), "")
	default:
		e.ok(name, "it can run here, also in the private checkout of a push")
	}
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}
