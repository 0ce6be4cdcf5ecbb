package guard

import (
	"cmp"
	"fmt"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

func mayLeaveBranch(inv *argv.Invocation) bool {
	return inv.Is("checkout", "switch", "stash branch") ||
		inv.Is("symbolic-ref", "update-ref") && inv.Operand(0) == "HEAD" && (inv.Command == "symbolic-ref" || inv.Off("deref")) ||
		inv.Is("rebase") && facts.RebasedBranch(inv) != "" ||
		inv.Is("branch") && inv.On("move", "M") ||
		inv.Is("bisect") && inv.Operand(0) == "reset" && inv.Operand(1) != ""
}

// branchSwitch finds a call that would take a pinned checkout off its branch.
func branchSwitch(f *facts.Facts) ([]Finding, error) {
	repo := f.Repo()
	pinned, err := latch.Pinned(repo)
	if pinned == "" && f.Policy.Branches.PinMainCheckouts && repo.GitDir == repo.CommonDir && repo.WorkTree != "" && repo.Head != "" {
		pinned = repo.Branch
	}
	if pinned == "" && err == nil {
		return nil, f.Err()
	}
	target := destination(f)
	// A HEAD that is detached already, as in a rebase, may move about. So may a bisect's.
	bisects := target.branch == "" && !f.Inv.Is("bisect") && files.Exists(repo.GitDir+"/BISECT_START")
	if !target.moves || target.branch == repo.Branch || target.branch == pinned && err == nil || bisects {
		return nil, f.Err()
	}
	if err != nil {
		return []Finding{{What: "this checkout's pin cannot be read: " + err.Error(), Repair: "run `gitlatch unpin`, and pin it again"}}, f.Err()
	}
	finding := Finding{
		What:  "this would take HEAD off " + pinned + ", and this checkout is pinned to it",
		Why:   "Others work in this checkout, and their files would change under them.",
		Do:    "Work in a worktree of your own:",
		Steps: worktreeFor(f, target),
		Else:  "To read a file from another commit, use git show REV:PATH.",
	}
	if f.Inv.Is("branch") {
		finding.Do, finding.Else = "Give the work a second name instead:", ""
		finding.Steps = []string{gitHere(f, "branch", target.branch)}
	}
	return []Finding{finding}, f.Err()
}

// destination returns where a call puts HEAD.
func destination(f *facts.Facts) checkout {
	inv := f.Inv
	named := func(name string) checkout {
		commit := f.Commit(name)
		return checkout{moves: commit != "", branch: branchNamed(f, name), start: name, commit: commit}
	}
	switch inv.Command {
	case "stash":
		stash := snapshot.StashNamed(inv)
		return checkout{moves: inv.Operand(0) != "", branch: inv.Operand(0), create: true, start: stash + "^", stash: stash}
	case "symbolic-ref":
		branch := strings.TrimPrefix(inv.Operand(1), "refs/heads/")
		return checkout{moves: branch != "", branch: branch, create: branchNamed(f, branch) == ""}
	case "update-ref":
		return checkout{moves: true, start: inv.Operand(1), commit: f.Commit(inv.Operand(1))}
	case "rebase":
		return named(facts.RebasedBranch(inv))
	case "bisect":
		return named(inv.Operand(1))
	case "branch":
		if len(inv.Operands) == 1 {
			return checkout{moves: true, branch: inv.Operand(0)}
		}
		return checkout{moves: len(inv.Operands) == 2 && branchNamed(f, inv.Operand(0)) == f.Repo().Branch, branch: inv.Operand(1)}
	}
	return readCheckout(f)
}

// worktreeFor returns the commands that give the caller what it wanted, somewhere else.
func worktreeFor(f *facts.Facts, target checkout) []string {
	for _, worktree := range worktrees(f) {
		if target.branch != "" && worktree.branch == target.branch {
			return []string{text.Command("cd", worktree.path)}
		}
	}
	base := fmt.Sprintf("%s-%.40s", f.Repo().Root(), strings.ReplaceAll(cmp.Or(target.branch, target.commit[:min(8, len(target.commit))]), "/", "-"))
	path := base
	for n := 2; files.Exists(path); n++ {
		path = fmt.Sprint(base, "-", n)
	}
	args := []string{"--detach", path, cmp.Or(target.commit, "HEAD")}
	if target.create {
		flag := "-b"
		if f.Inv.On("B", "force-create") {
			flag = "-B"
		}
		args = []string{flag, target.branch, path, cmp.Or(target.start, "HEAD")}
	} else if target.branch != "" {
		args = []string{path, target.branch}
	}
	steps := []string{gitHere(f, append([]string{"worktree", "add"}, args...)...)}
	if f.Inv.Is("stash") {
		steps = append(steps, text.Command("git", "-C", path, "stash", "apply", "--index", target.stash))
	}
	return steps
}

type worktree struct{ path, branch string }

// worktrees lists the repository's, the main one first.
func worktrees(f *facts.Facts) []worktree {
	var all []worktree
	for line := range strings.SplitSeq(f.Ask("worktree", "list", "--porcelain"), "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "worktree":
			all = append(all, worktree{path: value})
		case "branch":
			all[len(all)-1].branch = strings.TrimPrefix(value, "refs/heads/")
		}
	}
	return all
}
