package facts

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
)

// Ledger returns what the repository knows about its commits. Inside a push, that includes the remote's tips.
func (f *Facts) Ledger() *receipt.Ledger {
	if f.ledger != nil {
		return f.ledger
	}
	f.ledger = receipt.Open(f.Git, f.Configured().Repo, f.Config())
	if len(f.Policy.Branches.Drafts) > 0 {
		f.ledger.IsDraft = f.Policy.IsDraft
	}
	if f.Inside != nil {
		for _, update := range f.Inside.Updates {
			if update.Old != "" && !f.IsDraftRef(update.Ref) {
				f.ledger.Remote = append(f.ledger.Remote, update.Old)
			}
		}
		slices.Sort(f.ledger.Remote)
	}
	return f.ledger
}

// IsDraftRef reports whether a full ref is that of a draft branch.
func (f *Facts) IsDraftRef(ref string) bool {
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	return isBranch && f.Policy.IsDraft(branch)
}

// Outgoing returns the work behind a tip that is not foreign, with any receipt that each commit has.
func (f *Facts) Outgoing(tip string) (receipt.Work, error) {
	work, err := f.Ledger().Outgoing(tip, receipt.Standard{})
	f.Fail(err)
	return work, f.Err()
}

// CommitHooks returns what decides the checks on a commit, whatever the call does to them.
func (f *Facts) CommitHooks() hooks.Definition {
	return f.Configured().Definition(hooks.CommitEvents...)
}

// Standard returns what the commit hooks check, with their tracked files as a tree has them.
// It is the zero value if there are no such hooks.
func (f *Facts) Standard(tree hooks.Tree) receipt.Standard {
	definition := f.CommitHooks()
	sources := definition.Sources(tree)
	if len(sources) == 0 {
		return receipt.Standard{}
	}
	working := slices.DeleteFunc(definition.Gates, func(gate hooks.Gate) bool { return gate.Idle })
	return receipt.Standard{Digest: hooks.Digest(sources), Gates: hooks.Names(working)}
}

// TreeAt returns the files that a hook would find in a checkout of a commit: the commit's, and
// those of the work tree that are not tracked.
func (f *Facts) TreeAt(commit string) hooks.Tree {
	repo := f.Repo()
	return func(path string) (string, bool) {
		object := f.Object(commit + ":" + path)
		if object.ID != "" || commit != repo.Head && repo.Head != "" && f.Object(repo.Head+":"+path).ID != "" {
			return object.Content, object.Kind == "blob"
		}
		return hooks.WorkTree(repo.WorkTree)(path)
	}
}

// Object returns the object that a name leads to, with as much content as a hook's file may have.
// One process answers for any number of them.
func (f *Facts) Object(name string) git.Object {
	object, err := f.Git.Read(name, hooks.MaxFile)
	f.Fail(err)
	return object
}

// ForgetsArrivals reports whether a call may overwrite git's record of where commits came from.
func ForgetsArrivals(inv *argv.Invocation) bool {
	return inv.Is("fetch", "pull") && !inv.On("dry-run") || inv.Is("remote") && !inv.ReadOnly() && inv.Operand(0) != "add" ||
		inv.Is("branch") && inv.On("remotes") && inv.On("delete", "D")
}
