package shim

import (
	"cmp"
	"fmt"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

func mayLeaveBranch(inv *argv.Invocation) bool {
	return inv.Is("checkout", "switch", "stash branch") ||
		inv.Is("symbolic-ref", "update-ref") && inv.Operand(0) == "HEAD" && (inv.Command == "symbolic-ref" || inv.Off("deref")) ||
		inv.Is("rebase") && rebasedBranch(inv) != "" ||
		inv.Is("branch") && inv.On("move", "M") ||
		inv.Is("bisect") && inv.Operand(0) == "reset" && inv.Operand(1) != ""
}

// rebasedBranch returns what a rebase checks out first, if it is told to.
func rebasedBranch(inv *argv.Invocation) string {
	if inv.On("root") {
		return inv.Operand(0)
	}
	return inv.Operand(1)
}

// branchSwitch finds a call that would take a pinned checkout off its branch.
func branchSwitch(c *Call) []Finding {
	repo := c.Repo()
	pinned, err := latch.Pinned(repo)
	if pinned == "" && c.Policy.Branches.PinMainCheckouts && repo.GitDir == repo.CommonDir && repo.WorkTree != "" && repo.Head != "" {
		pinned = repo.Branch
	}
	if pinned == "" && err == nil {
		return nil
	}
	target := c.destination()
	// A HEAD that is detached already, as in a rebase, may move about. So may a bisect's.
	bisects := target.branch == "" && !c.Inv.Is("bisect") && files.Exists(repo.GitDir+"/BISECT_START")
	if !target.moves || target.branch == repo.Branch || target.branch == pinned && err == nil || bisects {
		return nil
	}
	if err != nil {
		return []Finding{{What: "this checkout's pin cannot be read: " + err.Error(), Do: "Stop and tell the user."}}
	}
	f := Finding{
		What:  "this would take HEAD off " + pinned + ", and this checkout is pinned to it",
		Why:   "Others work in this checkout, and their files would change under them.",
		Do:    "Work in a worktree of your own:",
		Steps: c.worktreeFor(target),
		Else:  "To read a file from another commit, use git show REV:PATH.",
	}
	if c.Inv.Is("branch") {
		f.Do, f.Else = "Give the work a second name instead:", ""
		f.Steps = []string{c.gitHere("branch", target.branch)}
	}
	return []Finding{f}
}

// destination returns where a call puts HEAD.
func (c *Call) destination() checkout {
	inv := c.Inv
	named := func(name string) checkout {
		commit := c.commitNamed(name)
		return checkout{moves: commit != "", branch: c.branchNamed(name), start: name, commit: commit}
	}
	switch inv.Command {
	case "stash":
		stash := stashNamed(inv.Operand(1))
		return checkout{moves: inv.Operand(0) != "", branch: inv.Operand(0), create: true, start: stash + "^", source: stash}
	case "symbolic-ref":
		branch := strings.TrimPrefix(inv.Operand(1), "refs/heads/")
		return checkout{moves: branch != "", branch: branch, create: c.branchNamed(branch) == ""}
	case "update-ref":
		return checkout{moves: true, start: inv.Operand(1), commit: c.commitNamed(inv.Operand(1))}
	case "rebase":
		return named(rebasedBranch(inv))
	case "bisect":
		return named(inv.Operand(1))
	case "branch":
		if len(inv.Operands) == 1 {
			return checkout{moves: true, branch: inv.Operand(0)}
		}
		return checkout{moves: len(inv.Operands) == 2 && c.branchNamed(inv.Operand(0)) == c.Repo().Branch, branch: inv.Operand(1)}
	}
	return c.readCheckout()
}

// worktreeFor returns the commands that give the caller what it wanted, somewhere else.
func (c *Call) worktreeFor(target checkout) []string {
	for _, worktree := range c.worktrees() {
		if target.branch != "" && worktree.branch == target.branch {
			return []string{text.Command("cd", worktree.path)}
		}
	}
	base := fmt.Sprintf("%s-%.40s", c.Repo().Root(), strings.ReplaceAll(cmp.Or(target.branch, target.commit[:min(8, len(target.commit))]), "/", "-"))
	path := base
	for n := 2; files.Exists(path); n++ {
		path = fmt.Sprint(base, "-", n)
	}
	args := []string{"--detach", path, cmp.Or(target.commit, "HEAD")}
	if target.create {
		flag := "-b"
		if c.Inv.On("B", "force-create") {
			flag = "-B"
		}
		args = []string{flag, target.branch, path, cmp.Or(target.start, "HEAD")}
	} else if target.branch != "" {
		args = []string{path, target.branch}
	}
	steps := []string{c.gitHere(append([]string{"worktree", "add"}, args...)...)}
	if c.Inv.Is("stash") {
		steps = append(steps, text.Command("git", "-C", path, "stash", "apply", "--index", target.source))
	}
	return steps
}

type worktree struct {
	path, branch string
	locked       bool
}

// worktrees lists the repository's, the main one first.
func (c *Call) worktrees() []worktree {
	var all []worktree
	for line := range strings.SplitSeq(c.ask("worktree", "list", "--porcelain"), "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "worktree":
			all = append(all, worktree{path: value})
		case "branch":
			all[len(all)-1].branch = strings.TrimPrefix(value, "refs/heads/")
		case "locked":
			all[len(all)-1].locked = true
		}
	}
	return all
}
