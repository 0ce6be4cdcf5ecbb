package facts

import (
	"cmp"
	"slices"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
)

var (
	amEvents     = []string{hooks.ApplypatchMsg, hooks.PreApplypatch}
	rebaseEvents = []string{hooks.PreRebase}
)

// Events returns the gates that a command line can run, whatever the repository's state.
func Events(inv *argv.Invocation) []string {
	switch {
	case Commits(inv):
		return hooks.CommitEvents
	case Pushes(inv):
		return []string{hooks.PrePush}
	case inv.On("abort", "quit", "show-current-patch", "edit-todo"):
	case inv.Is("merge"):
		return hooks.MergeEvents
	case inv.Is("pull") && !inv.On("dry-run"):
		return slices.Concat(hooks.MergeEvents, rebaseEvents)
	case inv.Is("rebase") && inv.On("apply", "whitespace", "C"):
		return slices.Concat(rebaseEvents, amEvents)
	case inv.Is("rebase") && !inv.On("continue", "skip"):
		return rebaseEvents
	case inv.Is("am"):
		return amEvents
	}
	return nil
}

// RunsGate reports whether a command line can run any gate.
func RunsGate(inv *argv.Invocation) bool { return len(Events(inv)) > 0 }

// Commits reports whether a call commits what is staged, through the commit gates.
func Commits(inv *argv.Invocation) bool {
	return inv.Is("commit") && !inv.On("dry-run", "short", "porcelain", "long", "null") ||
		inv.Is("merge", "cherry-pick", "revert") && inv.On("continue")
}

// Pushes reports whether a call is a push that can send something.
func Pushes(inv *argv.Invocation) bool { return inv.Is("push") && !inv.On("dry-run") }

// Running returns those of the gates that this call runs in the repository as it is.
// It asks git only if any of them is in question.
func (f *Facts) Running(gates []hooks.Gate) []hooks.Gate {
	gates = hooks.For(gates, Events(f.Inv))
	if len(gates) == 0 {
		return nil
	}
	switch inv := f.Inv; {
	case inv.Is("pull") && f.pullRebases():
		gates = hooks.For(gates, rebaseEvents)
	case inv.Is("pull"), inv.Is("merge") && !inv.On("continue"):
		gates = hooks.For(gates, hooks.MergeEvents)
	}
	if len(gates) == 0 || !f.MakesCommit() {
		return nil
	}
	return gates
}

// MakesCommit rules out the merges, pulls and rebases that only move a branch.
func (f *Facts) MakesCommit() bool {
	switch inv := f.Inv; {
	case inv.Is("pull") && f.pullRebases():
		return !f.IsAncestor(f.Repo().Head, f.pulled())
	case inv.Is("pull", "merge") && !inv.On("continue"):
		return f.mergeCommits()
	case inv.Is("rebase"):
		return !f.rebaseIsUpToDate()
	}
	return true
}

func (f *Facts) pullRebases() bool {
	if option, given := f.Inv.Last("rebase"); given {
		return option.On && (option.Value == "" || git.IsTrue(option.Value))
	}
	config := f.Config()
	return config.Bool("branch."+f.Repo().Branch+".rebase", config.Bool("pull.rebase", false))
}

// pulled returns the last known tip of what a pull will fetch, or "".
func (f *Facts) pulled() string {
	switch remote, branch := f.Inv.Operand(0), f.Inv.Operand(1); {
	case len(f.Inv.Operands) > 2:
		return ""
	case remote == ".":
		return f.Commit(branch)
	case branch != "":
		return f.Commit("refs/remotes/" + remote + "/" + branch)
	}
	return f.Commit("@{upstream}")
}

// StoredMergeOptions reads branch.NAME.mergeOptions, which git puts before a merge's own.
func (f *Facts) StoredMergeOptions(config git.Config) *argv.Invocation {
	return MergeOptions(config.Get("branch." + f.Repo().Branch + ".mergeoptions"))
}

// MergeOptions reads a value of that setting.
func MergeOptions(setting string) *argv.Invocation {
	words, _ := argv.Split(setting)
	return argv.Parse(append([]string{"git", "merge"}, words...), nil)
}

// ConfigSkipsMerge reports whether mergeOptions holds a --no-verify that the call leaves in force.
func (f *Facts) ConfigSkipsMerge(config git.Config) bool {
	_, typed := f.Inv.Last("verify")
	return f.Inv.Is("merge", "pull") && !f.Inv.On("continue") && !typed && f.StoredMergeOptions(config).Off("verify")
}

// mergeCommits reports whether a merge or a pull makes a commit, and so runs gates.
func (f *Facts) mergeCommits() bool {
	config := f.Config()
	option := func(names ...string) (argv.Option, bool) {
		if typed, given := f.Inv.Last(names...); given {
			return typed, true
		}
		return f.StoredMergeOptions(config).Last(names...)
	}
	if squash, _ := option("squash"); squash.On {
		return false
	}
	if commit, given := option("commit"); given && !commit.On {
		return false
	}
	forward := config.Get("merge.ff")
	if f.Inv.Is("pull") {
		forward = cmp.Or(config.Get("pull.ff"), forward)
	}
	onlyForward, mayForward := forward == "only", forward == "" || git.IsTrue(forward)
	if ff, given := option("ff", "ff-only"); given {
		onlyForward, mayForward = ff.Name == "ff-only", ff.On
	}
	head := f.Repo().Head
	switch {
	case onlyForward || head == "":
		return false
	case f.Inv.Is("pull"):
		// With nothing of its own the branch can only move forward, unless the remote was rewritten.
		return !mayForward || !f.IsAncestor(head, f.pulled())
	case len(f.Inv.Operands) > 1, f.Inv.Operand(0) == "FETCH_HEAD":
		return true
	}
	name := cmp.Or(f.Inv.Operand(0), "@{upstream}")
	other := f.Commit(name)
	return other != "" && !f.IsAncestor(other, head) && (!mayForward || !f.IsAncestor(head, other))
}

// rebaseIsUpToDate reports whether a plain rebase ends before it asks pre-rebase.
func (f *Facts) rebaseIsUpToDate() bool {
	quiet := func(o argv.Option) bool {
		return slices.Contains([]string{"verify", "quiet", "verbose", "stat"}, o.Name)
	}
	if len(f.Inv.Operands) != 1 || slices.ContainsFunc(f.Inv.Options, func(o argv.Option) bool { return !quiet(o) }) ||
		f.Config().Bool("rebase.forkpoint", false) {
		return false
	}
	upstream, head := f.Commit(f.Inv.Operand(0)), f.Repo().Head
	return f.IsAncestor(upstream, head) && f.Ask("rev-list", "-1", "--merges", upstream+".."+head) == ""
}
