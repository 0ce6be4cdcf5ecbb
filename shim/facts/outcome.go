package facts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/receipt"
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
	// Staged means that the call goes on with an operation, and first commits what is staged.
	Staged bool

	head    git.Commit
	picked  []git.Commit // by cherry-pick or revert
	rebased []string     // the tips whose history a rebase may take commits from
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
		var tips string
		tips, start.err = f.askKnown().Output()
		start.known = strings.Fields(tips)
		if git.Exited(start.err, 128) { // git rejects a name in the call too
			start.known, start.err = []string{repo.Head}, nil
		}
		start.err = cmp.Or(start.err, f.findSources(&start))
	}
	return start
}

// askKnown asks for the commits that a call may move HEAD to without making them.
func (f *Facts) askKnown() *git.Query {
	args := []string{"rev-list", "--no-walk", "--ignore-missing", "--branches", "--end-of-options", "HEAD"}
	for _, name := range append(slices.Clone(f.Inv.Operands), f.Inv.Value("onto")) {
		if name == "-" {
			name = "@{-1}"
		}
		if _, end, isRange := strings.Cut(name, ".."); isRange {
			name = strings.TrimPrefix(end, ".")
		}
		if name != "" && !strings.HasPrefix(name, "^") && !f.Inv.Is("pull", "am") {
			args = append(args, name)
		}
	}
	return f.Git.Ask(append(args, "--")...)
}

// findSources notes the commits that the call may make others from.
func (f *Facts) findSources(start *Start) (err error) {
	inv, repo := f.Inv, f.Repo()
	start.head = git.Commit{ID: repo.Head}
	if inv.On("continue") && repo.Head != "" {
		start.Staged = !f.Holds("diff-index", "--cached", "--quiet", repo.Head, "--")
		start.head.Parents = strings.Fields(f.Ask("rev-parse", repo.Head+"^@"))
	}
	if inv.Is("rebase", "pull", "history") {
		start.rebased = []string{repo.Head}
		for _, folder := range []string{"/rebase-merge", "/rebase-apply"} {
			tip, _ := files.Read(repo.GitDir+folder+"/orig-head", 256, 0)
			start.rebased = append(start.rebased, strings.TrimSpace(string(tip)))
		}
		if branch := RebasedBranch(inv); inv.Is("rebase") && branch != "" {
			start.rebased = append(start.rebased, f.Commit(branch))
		}
	}
	if !inv.Is("cherry-pick", "revert") {
		return nil
	}
	var names []string
	for _, name := range inv.Operands {
		if name == "-" {
			name = "@{-1}"
		}
		names = append(names, name)
	}
	todo, _ := files.Read(repo.GitDir+"/sequencer/todo", 16<<20, 0)
	for line := range strings.Lines(string(todo)) {
		if words := strings.Fields(line); len(words) > 1 && len(inv.Operands) == 0 {
			names = append(names, words[1])
		}
	}
	start.picked, err = f.Git.Commits(names, "--no-walk") // which a range turns into a walk, as for git itself
	if git.Exited(err, 128) {
		return nil // git rejects them in the call too
	}
	return err
}

// RebasedBranch returns what a rebase checks out first, if it is told to.
func RebasedBranch(inv *argv.Invocation) string {
	if inv.On("root") {
		return inv.Operand(0)
	}
	return inv.Operand(1)
}

// FollowsOrReplacesHead reports whether a commit has HEAD, as it was, or HEAD's parents for its own.
func (s Start) FollowsOrReplacesHead(commit git.Commit) bool {
	return slices.Contains(commit.Parents, s.head.ID) || slices.Equal(commit.Parents, s.head.Parents)
}

// Derivation returns the commits that the call has made with those that it had to make them from.
func (f *Facts) Derivation(start Start, made []git.Commit) (receipt.Derivation, error) {
	d := receipt.Derivation{Made: made, Sources: start.picked, Reverted: f.Inv.Is("revert")}
	if len(start.rebased) == 0 {
		return d, nil
	}
	// With --onto, the old history also holds a branch that was left behind, which may be long.
	const squashed = 1000
	var err error
	tips := slices.DeleteFunc(start.rebased, func(tip string) bool { return tip == "" })
	d.Sources, err = f.Git.Commits(append(git.Not(made[0].ID), tips...), "--max-count="+strconv.Itoa(len(made)+squashed))
	return d, err
}

// HasNothingToCommit tells why a commit has failed, since git's status is the same when a hook rejects it.
func (f *Facts) HasNothingToCommit() bool {
	inv, repo := f.Inv, f.Repo()
	if inv.On("amend", "allow-empty") || repo.Head == "" || files.Exists(repo.GitDir+"/MERGE_HEAD") {
		return false
	}
	if !inv.On("all") && len(inv.Operands) == 0 {
		return f.Holds("diff-index", "--cached", "--quiet", repo.Head, "--")
	}
	return f.Answer(f.Git.Ask(append([]string{"status", "--porcelain", "--untracked-files=no", "--"}, inv.Operands...)...), 128) == ""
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
	if slices.Contains(known, after) {
		return nil, nil
	}
	return f.Git.Commits(append(git.Not(known...), after), "--not", "--remotes", "--not")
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
