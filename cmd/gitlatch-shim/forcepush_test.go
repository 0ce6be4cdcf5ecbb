package main

import (
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// colleague pushes a commit to main, a branch and a tag that this clone has not seen.
const colleague = `git commit -qm mine; git push -q; git clone -q ../remote.git ../other; cd ../other
echo 1 > theirs.txt; save 'their fix'; git push -q origin main
git commit -q --allow-empty -m 'their draft'; git push -q origin HEAD:refs/heads/draft
git commit -q --allow-empty -m 'their release'; git tag v1; git push -q origin v1; cd ../repo
git commit -q --allow-empty -m 'my next'`

func remoteRefs(b *testbed.Bed) string { return b.Setup("git -C ../remote.git for-each-ref").Stdout }

func TestForcePush_remoteLosesNothing(t *testing.T) {
	for line, subject := range map[string]string{
		"git push -f":                                                                  "their fix",
		"git push -qf --porcelain origin main":                                         "their fix",
		"git push origin +HEAD:main":                                                   "their fix",
		"git push -f ../remote.git main":                                               "their fix",
		"git fetch -q; git push --force-with-lease":                                    "their fix",
		"git fetch -q; git push --mirr":                                                "their draft",
		"git push --prune origin 'refs/heads/d*:refs/heads/d*'":                        "their draft",
		"git push origin :draft":                                                       "their draft",
		"git push -d origin draft":                                                     "their draft",
		"git push origin --delete v1":                                                  "their release",
		"git tag v1; git push -f origin v1":                                            "their release",
		"git -c remote.origin.push=+main:main push":                                    "their fix",
		"git config remote.origin.mirror true; git push":                               "their fix",
		"git fetch -q; git checkout -q origin/main; git checkout -q main; git push -f": "their fix",
	} {
		t.Run(line, func(t *testing.T) {
			b := bedWith(t, "none")
			b.Setup(colleague)
			rewind, before := checkpoint(b), remoteRefs(b)
			if b.Setup(line); remoteRefs(b) == before {
				t.Fatal("it changes nothing on bare git")
			}
			rewind()
			b.Refused(line, "force-push", subject)
			equal(t, "the remote", remoteRefs(b), before)
		})
	}
}

func TestForcePush_retriesUntilItRebases(t *testing.T) {
	b := bedWith(t, "plain")
	b.Setup(colleague)
	testbed.Contains(t, b.Run("git push --force-with-lease").Stderr, "stale info")
	objects := b.Setup("git count-objects").Stdout
	b.Refused("git push -f", "their fix")
	equal(t, "objects after a refusal", b.Setup("git count-objects").Stdout, objects)
	b.Refused("git push --mirr")
	b.OK(b.Refused("git fetch -q; git push --force-with-lease").Steps())
	equal(t, "the remote", b.Setup("git -C ../remote.git log -3 --format=%s main").Stdout, "my next\ntheir fix\nmine\n")
}

func TestForcePush_ownWork(t *testing.T) {
	b := bedWith(t, "plain")
	b.Setup(colleague)
	b.OK(`git pull -q --rebase; git push -q; git commit -q --amend --allow-empty -m again; git push -qf
		git switch -qc topic; git push -q origin topic; git reset -q --hard HEAD~2; git push -q origin +topic
		git push -qf origin main:topic; git switch -q main; git branch -qD topic; git push -q origin :topic
		git tag mine; git push -q origin mine; git tag -f mine HEAD~1; git push -qf origin mine; git push -qd origin mine
		git commit -q --allow-empty -m draft; git tag v2; git push -q origin v2; git commit -q --amend --allow-empty -m final; git tag -f v2; git push -qf origin v2
		git fetch -q; git merge -q --no-edit origin/draft; git push -q; git push -qd origin draft
		git push -qfn origin side:main`)
	b.Hooks()
	b.OK("git commit -q --amend --no-edit --date=now; git push -qf")
	equal(t, "runs of pre-push", strings.Count(ran(b), "pre-push"), 1)

	b.Policy("branches.protected = ['ma*']")
	b.Refused("git push -f origin HEAD~1:main", "main, which is protected")
	b.OK("git commit -q --allow-empty -m forward; git push -qf")
}

func TestPush_ordinaryMakesOneConnection(t *testing.T) {
	b := bedWith(t, "plain")
	b.OK(`git config remote.origin.receivepack 'echo connected >> $CASE/hooks.log; git-receive-pack'; git push -q`)
	equal(t, "connections", ran(b), "connected pre-push")
}

func TestCommandRules(t *testing.T) {
	b := bedWith(t, "none")
	b.Policy("[[command]]\nid = 'no-patch-log'\nsubcommand = 'log'\nflags = ['-p']\nwhy = 'w'\ninstead = 'i'")
	b.Write("repo/.gitlatch.toml", `
[[command]]
id = "no-stash"
subcommand = "stash"
why = "Worktrees share one stash.\u001b[2J"
instead = "Make a work-in-progress commit."

[[command]]
id = "name-files"
subcommand = "add"
flags = ["--all", "-u"]
why = "w"
instead = "i"

[[command]]
id = "no-amend"
subcommand = "commit"
flags = ["--amend"]
mode = "observe"
why = "w"
instead = "i"`)
	b.Refused("git config alias.park 'stash -u'; git -C sub park", "no-stash", `share one stash.\x1b[2J`, "work-in-progress")
	for _, line := range []string{"git add -vA", "git add . --al", "git add --update", "git log -p"} {
		b.Refused(line)
	}
	b.OK("git stash list; git log; git add -A --no-all a.txt; touch ./-A; git add -- -A; git commit -m --amend; git commit --amen -m x")
	equal(t, "observed", b.Logged("observe", "no-amend").Argv[2], "--amen")
}
