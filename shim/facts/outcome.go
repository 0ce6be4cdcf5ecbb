package facts

import (
	"cmp"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// MakesOrPublishes reports whether a call can put new commits on HEAD, or send commits to a remote.
func MakesOrPublishes(inv *argv.Invocation) bool {
	if inv.On("dry-run", "abort", "quit", "edit-todo", "show-current-patch") {
		return false
	}
	return Commits(inv) || inv.Is("push", "send-pack", "merge", "pull", "rebase", "am", "cherry-pick", "revert", "history")
}

// Start is how things stood before git ran, as far as it takes to tell afterwards what git did.
type Start struct {
	// plain means that the call can make only one commit, whose one parent is HEAD.
	plain bool
	// known are commits that were there, and that HEAD may be moved to.
	known   []string
	Sending []git.Update // by send-pack
	err     error
}

// Start looks at the repository before a call for which MakesOrPublishes holds.
func (f *Facts) Start() Start {
	inv, repo := f.Inv, f.Repo()
	start := Start{known: []string{repo.Head}}
	switch {
	case inv.Is("push"):
	case inv.Is("send-pack"):
		start.Sending = f.SendPackUpdates()
	case inv.Is("commit"):
		start.plain = !inv.On("amend") && !files.Exists(repo.GitDir+"/MERGE_HEAD") && !f.hasPostCommit()
	default:
		var named []string
		for _, name := range append(slices.Clone(inv.Operands), inv.Value("onto")) {
			if name == "-" {
				name = "@{-1}"
			}
			if _, end, isRange := strings.Cut(name, ".."); isRange {
				name = strings.TrimPrefix(end, ".")
			}
			if name != "" && !strings.HasPrefix(name, "^") && !inv.Is("pull", "am") {
				named = append(named, name)
			}
		}
		start.known, start.err = f.Git.Tips(append(named, "HEAD"), "--branches")
	}
	return start
}

// hasPostCommit reports whether a hook could make further commits before the call ends.
func (f *Facts) hasPostCommit() bool {
	view := f.Unskipped()
	return files.Exists(view.Folder.Path+"/post-commit") ||
		slices.ContainsFunc(view.Config, func(entry git.Entry) bool { return entry.Value == "post-commit" })
}

// Made returns the commits that the call has put on HEAD, newest first. Those that it fetched or only moved to are not its own.
func (f *Facts) Made(start Start) ([]git.Commit, error) {
	if f.Inv.Is("push", "send-pack") || start.err != nil {
		return nil, start.err
	}
	before := f.Repo().Head
	after, err := f.Git.HeadNow(f.Repo())
	switch {
	case err != nil || after == "" || after == before:
		return nil, err
	case start.plain:
		return []git.Commit{{ID: after, Parents: strings.Fields(before)}}, nil
	case f.Inv.Is("commit"):
		return f.Git.Commits(append(git.Not(before), after), "--first-parent")
	}
	known := start.known
	for _, fetched := range git.ReadFetchHead(f.Repo()) {
		known = append(known, fetched.ID)
	}
	return f.Git.Commits(append(git.Not(known...), after), "--not", "--remotes")
}

// SendPackUpdates returns what a send-pack offers. It runs no hook that could tell, so the remote's side is not known.
func (f *Facts) SendPackUpdates() []git.Update {
	refspecs := f.Inv.Operands[min(1, len(f.Inv.Operands)):]
	switch {
	case f.Inv.On("mirror"):
		refspecs = []string{"refs/*"}
	case len(refspecs) == 0: // all branches, or those that the remote has too
		refspecs = []string{"refs/heads/*"}
	}
	var updates []git.Update
	for _, refspec := range refspecs {
		source, target, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		start, end, isPattern := strings.Cut(source, "*")
		if !isPattern {
			updates = append(updates, git.Update{Source: source, New: f.Commit(source), Ref: cmp.Or(target, source)})
			continue
		}
		for line := range strings.Lines(f.Ask("for-each-ref", "--format=%(objectname) %(refname)")) {
			id, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
			if strings.HasPrefix(ref, start) && strings.HasSuffix(ref, end) {
				updates = append(updates, git.Update{Source: ref, New: id, Ref: cmp.Or(target, ref)})
			}
		}
	}
	return updates
}
