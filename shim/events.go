package shim

import (
	"cmp"
	"slices"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
)

var (
	commitEvents = []string{hooks.PreCommit, hooks.CommitMsg}
	mergeEvents  = []string{hooks.PreMergeCommit, hooks.CommitMsg}
	amEvents     = []string{hooks.ApplypatchMsg, hooks.PreApplypatch}
	rebaseEvents = []string{hooks.PreRebase}
)

// eventsOf returns the gates that a command line can run, whatever the repository's state.
func eventsOf(inv *argv.Invocation) []string {
	switch {
	case inv.Is("commit") && !inv.On("dry-run", "short", "porcelain", "long", "null"),
		inv.Is("merge", "cherry-pick", "revert") && inv.On("continue"):
		return commitEvents
	case inv.Is("push"):
		return []string{hooks.PrePush}
	case inv.On("abort", "quit", "show-current-patch", "edit-todo"):
	case inv.Is("merge"):
		return mergeEvents
	case inv.Is("pull") && !inv.On("dry-run"):
		return slices.Concat(mergeEvents, rebaseEvents)
	case inv.Is("rebase") && inv.On("apply", "whitespace", "C"):
		return slices.Concat(rebaseEvents, amEvents)
	case inv.Is("rebase") && !inv.On("continue", "skip"):
		return rebaseEvents
	case inv.Is("am"):
		return amEvents
	}
	return nil
}

func runsGate(inv *argv.Invocation) bool { return len(eventsOf(inv)) > 0 }

func commitsOrPushes(inv *argv.Invocation) bool { return inv.Is("commit", "push") && runsGate(inv) }

// running returns those of the gates that this call runs in the repository as it is.
// It asks git only if any of them is in question.
func (c *Call) running(gates []hooks.Gate) []hooks.Gate {
	if gates = hooks.For(gates, eventsOf(c.Inv)); len(gates) == 0 {
		return nil
	}
	switch inv := c.Inv; {
	case inv.Is("pull") && c.pullRebases():
		if gates = hooks.For(gates, rebaseEvents); len(gates) > 0 && c.isAncestor(c.Repo().Head, c.pulled()) {
			return nil
		}
	case inv.Is("pull"), inv.Is("merge") && !inv.On("continue"):
		if gates = hooks.For(gates, mergeEvents); len(gates) > 0 && !c.mergeCommits() {
			return nil
		}
	case inv.Is("rebase") && c.rebaseIsUpToDate():
		return nil
	}
	return gates
}

func (c *Call) pullRebases() bool {
	if option, given := c.Inv.Last("rebase"); given {
		return option.On && (option.Value == "" || git.IsTrue(option.Value))
	}
	config := c.Config()
	return config.Bool("branch."+c.Repo().Branch+".rebase", config.Bool("pull.rebase", false))
}

// pulled returns the last known tip of what a pull will fetch, or "".
func (c *Call) pulled() string {
	switch remote, branch := c.Inv.Operand(0), c.Inv.Operand(1); {
	case len(c.Inv.Operands) > 2:
		return ""
	case remote == ".":
		return c.commitNamed(branch)
	case branch != "":
		return c.commitNamed("refs/remotes/" + remote + "/" + branch)
	}
	return c.commitNamed("@{upstream}")
}

// storedMergeOptions reads branch.NAME.mergeOptions, which git puts before a merge's own.
func (c *Call) storedMergeOptions(config git.Config) *argv.Invocation {
	return mergeOptions(config.Get("branch." + c.Repo().Branch + ".mergeoptions"))
}

func mergeOptions(setting string) *argv.Invocation {
	words, _ := argv.Split(setting)
	return argv.Parse(append([]string{"git", "merge"}, words...), nil)
}

// configSkipsMerge reports whether mergeOptions holds a --no-verify that the call leaves in force.
func (c *Call) configSkipsMerge(config git.Config) bool {
	_, typed := c.Inv.Last("verify")
	return c.Inv.Is("merge", "pull") && !c.Inv.On("continue") && !typed && c.storedMergeOptions(config).Off("verify")
}

// mergeCommits reports whether a merge or a pull makes a commit, and so runs gates.
func (c *Call) mergeCommits() bool {
	config := c.Config()
	option := func(names ...string) (argv.Option, bool) {
		if typed, given := c.Inv.Last(names...); given {
			return typed, true
		}
		return c.storedMergeOptions(config).Last(names...)
	}
	if squash, _ := option("squash"); squash.On {
		return false
	}
	if commit, given := option("commit"); given && !commit.On {
		return false
	}
	forward := config.Get("merge.ff")
	if c.Inv.Is("pull") {
		forward = cmp.Or(config.Get("pull.ff"), forward)
	}
	onlyForward, mayForward := forward == "only", forward == "" || git.IsTrue(forward)
	if ff, given := option("ff", "ff-only"); given {
		onlyForward, mayForward = ff.Name == "ff-only", ff.On
	}
	head := c.Repo().Head
	switch {
	case onlyForward || head == "":
		return false
	case c.Inv.Is("pull"):
		// With nothing of its own the branch can only move forward, unless the remote was rewritten.
		return !mayForward || !c.isAncestor(head, c.pulled())
	case len(c.Inv.Operands) > 1, c.Inv.Operand(0) == "FETCH_HEAD":
		return true
	}
	name := cmp.Or(c.Inv.Operand(0), "@{upstream}")
	other := c.commitNamed(name)
	return other != "" && !c.isAncestor(other, head) && (!mayForward || !c.isAncestor(head, other))
}

// rebaseIsUpToDate reports whether a plain rebase ends before it asks pre-rebase.
func (c *Call) rebaseIsUpToDate() bool {
	quiet := func(o argv.Option) bool {
		return slices.Contains([]string{"verify", "quiet", "verbose", "stat"}, o.Name)
	}
	if len(c.Inv.Operands) != 1 || slices.ContainsFunc(c.Inv.Options, func(o argv.Option) bool { return !quiet(o) }) ||
		c.Config().Bool("rebase.forkpoint", false) {
		return false
	}
	upstream, head := c.commitNamed(c.Inv.Operand(0)), c.Repo().Head
	return c.isAncestor(upstream, head) && c.ask("rev-list", "-1", "--merges", upstream+".."+head) == ""
}
