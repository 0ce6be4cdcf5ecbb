package main

import (
	"testing"

	"gitlatch/internal/dev/testbed"
)

const head = "git symbolic-ref -q HEAD; git rev-parse HEAD"

func TestPin_headStays(t *testing.T) {
	for _, line := range []string{
		"git checkout -f side", "git checkout -b task", "git checkout HEAD~1", "git checkout -", "git checkout -qB task side", "git checkout --detach",
		"git checkout theirs", "git checkout -t origin/theirs", "git checkout origin/main", "git checkout side --", "git checkout side...", "git checkout --orphan new",
		"git switch side", "git switch -c task", "git switch -d main", "git switch --force-c task", "git switch @{-1}", "git co side",
		"git symbolic-ref HEAD refs/heads/side", "git update-ref --no-deref HEAD side", "git rebase main side", "git rebase --root side",
		"git stash branch task", "git branch -m other", "git branch -M main other", "git -C sub checkout side", "git w",
	} {
		t.Run(line, func(t *testing.T) {
			b := bedWith(t, "none")
			b.Setup("git stash -q; git push -q origin side:theirs; git config alias.co checkout; git config alias.w '!git switch side'")
			b.OK("gitlatch pin")
			rewind, before := checkpoint(b), b.Setup(head).Stdout
			if b.Setup(line); b.Bare(head).Stdout == before {
				t.Fatal("HEAD does not move on bare git")
			}
			rewind()
			refusal := b.Refused(line, "branch-switch", "pinned")
			b.OK(refusal.Steps())
			equal(t, "HEAD", b.Setup(head).Stdout, before)
		})
	}
}

func TestPin_leavesTheRestFree(t *testing.T) {
	b := bedWith(t, "none")
	b.OK(`gitlatch pin
		git checkout main; git checkout HEAD; git switch main; git checkout; git checkout -B main
		git checkout side -- side.txt; git checkout side side.txt; git checkout a.txt; git checkout -- .; git checkout -f
		git rebase side; git rebase origin/main main; git reset --hard HEAD~1; git branch other; git branch -m other third
		git commit --allow-empty -m x; git bisect start HEAD HEAD~2; git checkout -q HEAD~1; git checkout -q main; git bisect run false; git bisect reset
		git worktree add ../wt third; git -C ../wt switch -c mine`)
	equal(t, "status for no such branch", b.Run("git switch nothing").Code, 128)
	testbed.Contains(t, b.Refused("git switch mine").Steps(), "cd "+b.Root+"/wt")
}

func TestPin_byPolicy(t *testing.T) {
	b := bedWith(t, "none")
	b.Policy("branches.pin_main_checkouts = true")
	b.OK(b.Refused("git switch -c task", "git show REV:PATH").Steps() + `git -C ../repo-task switch side
		git init -q ../new; git -C ../new checkout -b trunk`)
}
