package guard

import (
	"cmp"
	"strings"

	"gitlatch/shim/facts"
)

// checkout is what a call of checkout or switch means. Only the repository can tell a branch
// from a commit from a path.
type checkout struct {
	moves  bool // it sets HEAD, if only to where it is
	branch string
	create bool
	start  string // as typed
	commit string // empty for a branch without commits
	stash  string // that it applies there
}

// readCheckout returns the zero value for a call that checks out paths, or that git will reject.
func readCheckout(f *facts.Facts) checkout {
	inv := f.Inv
	name, rest := inv.Operand(0), inv.Operands[min(1, len(inv.Operands)):]
	onlyPath := name != "" && (inv.Separator == 0 || name[0] == '.' && !strings.HasPrefix(name, "...")) // no ref begins with a dot
	if inv.Is("checkout") && (len(rest) > 0 || onlyPath || inv.On("patch", "pathspec-from-file")) {
		return checkout{}
	}
	target := checkout{moves: true, start: name, commit: f.Repo().Head}
	created := inv.Value("b", "B", "create", "force-create", "orphan")
	if name != "" && created == "" && !inv.On("detach", "track") {
		if branch, commit := localBranch(f, name); branch != "" { // it wins over a tag of that name
			return checkout{moves: true, branch: branch, start: name, commit: commit}
		}
	}
	if name != "" {
		target.commit = commitOrBase(f, name)
	}
	switch {
	case created != "":
		target.branch, target.create = created, true
		if inv.Is("switch") && inv.On("orphan") {
			target.commit = ""
		}
	case inv.On("detach"):
	case inv.On("track"):
		_, target.branch, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), "remotes/"), "/")
		target.create = true
	case name == "" || name == "HEAD" || name == "@":
		target.branch = f.Repo().Branch
	case target.commit == "":
		return guess(f, name)
	case inv.Is("switch"):
		return checkout{}
	}
	if name != "" && target.commit == "" {
		return checkout{}
	}
	return target
}

// guess is git's: a name that is no commit is the one remote branch called so, or else a path.
func guess(f *facts.Facts, name string) checkout {
	if !f.Inv.Off("guess") && !strings.ContainsAny(name, "*?[") {
		remotes := strings.Fields(f.Ask("for-each-ref", "--format=%(objectname)", "refs/remotes/*/"+name))
		if len(remotes) > 0 {
			return checkout{moves: true, branch: name, start: name, commit: remotes[0]}
		}
	}
	return checkout{}
}

// branchNamed returns the local branch that a name, such as "-" or "@{-2}", stands for.
func branchNamed(f *facts.Facts, name string) string {
	branch, _ := localBranch(f, name)
	return branch
}

func localBranch(f *facts.Facts, name string) (branch, commit string) {
	if name == "-" {
		name = "@{-1}"
	}
	if strings.Contains(name, "@{") {
		name, _ = strings.CutPrefix(strings.TrimSpace(f.Answer(f.Git.Ask("rev-parse", "--symbolic-full-name", name), 128)), "refs/heads/")
	}
	commit, err := f.Git.Branch(name)
	f.Fail(err)
	if commit == "" {
		return "", ""
	}
	return name, commit
}

// commitOrBase also reads A...B, which to checkout is their merge base.
func commitOrBase(f *facts.Facts, name string) string {
	if a, b, both := strings.Cut(name, "..."); both {
		return strings.TrimSpace(f.Answer(f.Git.Ask("merge-base", "--end-of-options", cmp.Or(a, "HEAD"), cmp.Or(b, "HEAD")), 1, 128))
	}
	return f.Commit(name)
}
