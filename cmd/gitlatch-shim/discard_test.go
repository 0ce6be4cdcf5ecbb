package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// state prints all of a checkout that a discarding command can change.
const state = `git symbolic-ref -q HEAD; git rev-parse HEAD; cat .git/MERGE_HEAD 2>/dev/null; git ls-files --stage; git status --porcelain --ignored -uall
git for-each-ref refs/heads; git stash list --format='%H %gs'; git config --get-regexp ^branch | sort
find . -path ./.git -prune -o ! -type d -printf '%p %y %m %l\n' | sort; find . -path ./.git -prune -o -type f -print0 | sort -z | xargs -0r cksum`

func roundTrip(t *testing.T, b *testbed.Bed, line string) {
	t.Helper()
	before := b.Bare(state).Stdout
	result := b.OK(line)
	if b.Bare(state).Stdout == before || strings.Count(result.Stderr, "gitlatch: ") != 1 {
		t.Fatalf("want a change, and one line about it:\n%s", result)
	}
	b.Setup("git reflog expire --expire-unreachable=now refs/stash 2>/dev/null || true; git prune")
	b.OK("gitlatch undo")
	equal(t, "the state after undo", b.Bare(state).Stdout, before)
}

func TestUndo_bringsBack(t *testing.T) {
	const data = `echo data/ > .git/info/exclude; mkdir -p data/c data/empty; head -c 99999 /dev/urandom > data/big; echo x > data/c/x.pyc
		chmod 600 data/big; ln -s big data/link; ln -s nowhere data/dangling; echo odd > $'data/\xff "\n'; chmod 750 data/c`
	const submodule = `git -c protocol.file.allow=always submodule -q add -b main $CASE/remote.git lib; git commit -qm lib; echo edit >> lib/a.txt`
	for _, test := range []struct{ setup, line string }{
		{"echo 3 >> a.txt; echo plan > main.txt", "git reset --hard origin/main"},
		{"echo plan > plan.md; git add plan.md; echo more >> plan.md", "git restore plan.md"},
		{data, "git clean -fX -- data/c/x.pyc"},
		{data, "cd sub; git clean -qfdx .."},
		{"mkdir -p new/deep; echo mine > new/deep/f", "cd new; git clean -fd"},
		{"mkdir -p many/deep; cd many; seq 5000 | xargs touch; echo 1 | tee deep/f > 1; cp -r . ../sub", "git clean -qfd"},
		{"git init -q nested; echo 1 > nested/f; git -C nested add f", "git clean -ffd"},
		{"echo 3 >> a.txt", "git restore --staged a.txt"},
		{"echo 3 >> sub/b.txt", "cd sub; git checkout ."},
		{"echo 3 >> a.txt", "git checkout side -- ."},
		{"echo mine > side.txt", "git checkout -f side"},
		{"", "git switch --discard-changes side"},
		{"chmod +x a.txt", "git rm -rf ."},
		{"rm -r sub; echo file > sub", "git reset --hard"},
		{"rm main.txt; mkdir main.txt; echo 1 > main.txt/f", "git reset --hard"},
		{"git rm -q --cached main.txt; echo 2 > main.txt", "git reset --hard"},
		{"echo new > new; git add -N new", "git reset --hard"},
		{"git commit -qm x; git update-index --assume-unchanged main.txt; echo local > main.txt", "git reset --hard; git update-index --no-assume-unchanged main.txt"},
		{"echo 2 > side.txt; save x; ! git merge side; echo resolved > side.txt", "git reset --hard"},
		{"echo 2 > side.txt; save x; ! git merge side; echo resolved > side.txt", "git checkout --theirs side.txt"},
		{"echo a.txt > ../list; echo 3 >> a.txt", "git restore --pathspec-from-file=- < ../list"},
		{submodule, "git reset --hard --recurse-submodules"},
		{"git stash -q", "git stash drop"},
		{"git stash -q; echo 1 > u; git stash -qu -m second", "git stash clear"},
		{"git switch -qc work --track main; git commit -qm work; git switch -q main", "git branch -D work"},
	} {
		t.Run(test.line, func(t *testing.T) {
			b := bedWith(t, "none")
			b.Setup("mkdir .git/info\n" + test.setup)
			if strings.Contains(test.setup, "assume") {
				b.OK(test.line + "; gitlatch undo; grep local main.txt")
				return
			}
			roundTrip(t, b, test.line)
		})
	}
}

func TestUndo_worktree(t *testing.T) {
	b := bedWith(t, "none")
	b.Setup("git worktree add -q --detach ../wt; cd ../wt; git commit -q --allow-empty -m loose; echo 2 >> a.txt; git add a.txt; echo 3 >> a.txt; echo key > .env")
	look := "cd ../wt; " + strings.ReplaceAll(state, "cat .git/MERGE_HEAD", "true")
	before := b.Bare(look).Stdout
	b.OK("git worktree remove --force wt; git reflog expire --expire=now --all; git prune; test ! -e ../wt; gitlatch undo")
	equal(t, "the worktree", b.Bare(look).Stdout, before)
}

func TestDiscard_nothingToLose(t *testing.T) {
	b := bedWith(t, "none")
	result := b.OK(`git checkout -q -- .; git restore --staged a.txt; git commit -qam x; echo 1 > untracked; rm main.txt
		git reset -q --hard; git reset -q --hard HEAD~1; git checkout -qf side; git checkout -q main -- .; git checkout -qf main
		git rm -qf a.txt; git reset -q --hard; git clean -n >/dev/null; git clean -qfX; git clean -d 2>/dev/null || true; git stash clear
		git branch merged HEAD~1; git branch -qD merged side; git worktree add -q ../wt; git worktree remove -f ../wt; test -z "$(ls -A .git/gitlatch/snapshots)"`)
	equal(t, "stderr", result.Stderr, "")
}

func TestSnapshots_arePrivateAndBounded(t *testing.T) {
	b := bedWith(t, "none")
	b.Policy("snapshots.max_size_mb = 1")
	const repository = "git for-each-ref; git count-objects"
	before := b.Setup(repository).Stdout
	b.OK("for n in 1 2 3; do head -c 400000 /dev/urandom > secret$n; git clean -qf; done")
	equal(t, "refs and objects", b.Setup(repository).Stdout, before)
	equal(t, "modes", b.Setup("stat -c %a .git/gitlatch/snapshots{,/*}").Stdout, "700\n700\n700\n")
	if list := b.OK("gitlatch undo --list").Stdout; strings.Contains(list, "secret1") || !strings.Contains(list, "secret2") {
		t.Fatalf("the oldest did not go first:\n%s", list)
	}
	b.OK(`sed -i 's/^"20[0-9-]*T/"2001-01-01T/' .git/gitlatch/snapshots/*/about; echo mine > small; git clean -qf`)
	equal(t, "after the old ones expire", strings.Count(b.OK("gitlatch undo --list").Stdout, "git clean"), 1)
	b.OK("gitlatch undo --drop; test -z \"$(ls .git/gitlatch/snapshots)\"")
}

func TestUndo_savesWhatItOverwrites(t *testing.T) {
	b := bedWith(t, "none")
	b.OK("echo first > a.txt; git reset -q --hard")
	first := b.Logged("outcome", "discard").Snapshot
	b.OK("echo other > u; git clean -qf; git commit -q --allow-empty -m later; echo second > a.txt")
	testbed.Contains(t, b.OK("gitlatch undo "+first).Stdout, "first saved the changes to a.txt", "HEAD has moved")
	equal(t, "after undo", b.Setup("cat a.txt; git log -1 --format=%s; ls u 2>/dev/null || true").Stdout, "first\nlater\n")
	equal(t, "after the older one, and then undo's own", b.OK("gitlatch undo >/dev/null; gitlatch undo >/dev/null; cat u a.txt").Stdout, "other\nsecond\n")
	// Editing what came back must not change the snapshot, and a moved repository keeps its snapshots.
	equal(t, "again", b.OK("echo more >> a.txt; cd ..; mv repo moved; cd moved; gitlatch undo "+first+" >/dev/null; cat a.txt").Stdout, "first\n")
}

func TestUndo_stories(t *testing.T) { testbed.Scripts(t, "testdata/undo") }

// Each archive is a repository in which the release with that format has taken four snapshots: of
// branch -D, stash drop, reset --hard HEAD~1 and clean -fd.
func TestUndo_earlierFormats(t *testing.T) {
	for version, cleaned := range map[string]string{"1": "5", "2": "2102"} {
		t.Run(version, func(t *testing.T) {
			b := bedWith(t, "none")
			b.Policy("snapshots.max_age_days = 0")
			result := b.OK("tar -xzf " + testbed.Source() + "/cmd/gitlatch-shim/testdata/undo/manifest" + version + `.tar.gz --no-same-owner; cd project
				for n in 1 2 3 4; do gitlatch undo >&2; done; git fsck >&2; test -x a.txt; test -d out/empty
				git log --format=%s; git status --short; git show :a.txt work:w.txt stash:a.txt; cat out/link out/3; ls out | wc -l`)
			equal(t, "the project", result.Stdout,
				"next\nbase\nMM a.txt\n D sub/b.txt\n?? out/\nbase\nstaged\nbranch\nbase\nstashed\nbase\nstaged\nunstaged\nkept\n"+cleaned+"\n")
		})
	}
}

// A stand-in for git dies at its Nth start, for each N. The work stays, or undo brings it back.
func TestDiscard_whenAQuestionDies(t *testing.T) {
	for _, line := range []string{"reset --hard side", "clean -fd", "merge side", "stash drop", "branch -D work", "worktree remove -f ../w"} {
		t.Run(line, func(t *testing.T) {
			b := bedWith(t, "none")
			b.Write("dying/git", `#!/bin/sh
				test "$*" = "`+line+`" && exec "$REAL_GIT" "$@"
				n=0; until mkdir "$CASE/started/$((n += 1))" 2>/dev/null; do :; done
				test $n = "$DIE_AT" && kill -9 $$
				exec "$REAL_GIT" "$@"`)
			b.Setup(`chmod +x ../dying/git; git stash -q; git branch work $(git commit-tree -m work HEAD:); git worktree add -q ../w; echo w > ../w/new
				echo side.txt > .gitignore; save ignore; echo ignored > side.txt; echo new > new; echo edit >> a.txt; cp -a . ../repo.0; cp -a ../w ../w.0`)
			for n := 1; ; n++ {
				b.Setup("cd ..; rm -rf repo w started; cp -a repo.0 repo; cp -a w.0 w; mkdir started")
				result := b.Run(fmt.Sprintf("DIE_AT=%d PATH=$PREFIX/lib/gitlatch/bin:$CASE/dying:$PATH git %s", n, line))
				after := b.Run("gitlatch undo; set -e; grep -q ignored side.txt; grep -q edit a.txt; ls new ../w/new; git rev-parse work stash")
				if after.Code != 0 {
					t.Fatalf("question %d:\n%s\n%s", n, result, after)
				}
				if b.Bare(fmt.Sprint("test -e ../started/", n)).Code != 0 {
					return
				}
			}
		})
	}
}

// A clean is the way out of a full disk, where nothing can be written until git has run.
func TestDiscard_fullDisk(t *testing.T) {
	b := bedWith(t, "none")
	b.Setup("mkdir ../small; printf 'node_modules/\\n.env\\n' > .gitignore; save ignore; git gc -q")
	const private = "unshare --map-root-user --mount bash -ec "
	if b.Bare(private+"'mount -t tmpfs none ../small'").Code != 0 {
		t.Skip("this user cannot mount a file system")
	}
	b.OK(private + `'mount -t tmpfs -o size=2m none ../small; cp -a . ../small; cd ../small; echo key > .env; mkdir node_modules
		cat /dev/zero > node_modules/blob || true
		! git clean -qfx -e node_modules 2> ../said; grep -q "could not be saved" ../said; grep key .env
		git clean -qfdx; test ! -e node_modules; gitlatch undo; grep key .env'`)
}

func TestDiscard_modes(t *testing.T) {
	b := bedWith(t, "none")
	b.Setup("mkdir .git/gitlatch; touch .git/gitlatch/snapshots")
	b.Refused("git reset --hard", "could not be saved", "not a directory")
	b.Setup("rm .git/gitlatch/snapshots")
	b.Policy("guards.discard = 'refuse'")
	b.OK(b.Refused("git reset --hard", "would destroy the changes to a.txt").Steps() + "git reset --hard; git stash pop")
	b.Policy("guards.discard = 'observe'")
	equal(t, "stderr", b.OK("git reset -q --hard").Stderr, "")
	equal(t, "the snapshot", b.Logged("outcome", "discard").Snapshot, "")
}

func TestDiscard_killedAtAnyPoint(t *testing.T) {
	b := bedWith(t, "none")
	b.Setup("mkdir -p out/{1..20}; for d in out/*; do (cd $d; seq 40 | split -l 1); done")
	before := b.Bare(state).Stdout
	for _, delay := range []string{"0.001", "0.003", "0.005", "0.008", "0.012", "0.018", "0.027", "0.04", "0.06", "0.1", "5"} {
		b.Run("timeout -s KILL " + delay + " git clean -qfd")
		b.Run("gitlatch undo; gitlatch undo --drop")
		equal(t, "killed after "+delay, b.Bare(state).Stdout, before)
	}
}

// git's dry run fails at a folder that it cannot search, and the real run still deletes the rest.
func TestDiscard_cleanThatPartlyFails(t *testing.T) {
	b := bedWith(t, "none")
	as := ""
	b.Setup("echo work > notes; mkdir -p out/locked; echo 1 > out/locked/f; chmod 444 out/locked")
	if os.Geteuid() == 0 { // no mode keeps root out
		as = testbed.Need(t, "setpriv") + " --reuid 65534 --regid 65534 --clear-groups "
		b.Policy(`git = "/usr/bin/git"`)
		b.Setup("chmod 755 $CASE $CASE/..; chmod 1777 $PREFIX/var/log/gitlatch; chown -R 65534 . ../home")
	}
	result := b.Run(as + "git clean -qfd; test ! -e notes")
	if result.Code != 0 || !strings.Contains(result.Stderr, "gitlatch: saved") {
		t.Fatalf("want notes saved, then deleted:\n%s", result)
	}
	b.OK(as + "gitlatch undo; grep work notes; chmod 755 out/locked")

	// A file that nobody can read does not stop a clean. Its owner gets it back as it was.
	b.OK(as + "bash -ec 'echo mine > closed; chmod 0 closed; git clean -qf; gitlatch undo; chmod 600 closed; grep mine closed'")
	if as != "" {
		b.Setup("echo theirs > foreign; chmod 600 foreign")
		testbed.Contains(t, b.OK(as+"git clean -qf; test ! -e foreign").Stderr, "foreign is gone, and could not be saved: permission denied")
	}
}
