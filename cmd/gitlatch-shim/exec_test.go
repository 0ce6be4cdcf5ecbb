package main

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// fakeGit puts a script where real git is, which can call $REAL.
func fakeGit(b *testbed.Bed, script string) {
	b.Setup("rm ../realgit/git")
	b.Write("realgit/git", "#!/bin/bash\nREAL="+testbed.Git()+"\n"+script+"\n")
	b.Setup("chmod +x ../realgit/git")
}

func TestExec_isTheSameProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	b := bedWith(t, "none")
	// git waits for input while the script looks at it from outside.
	const look = `mkfifo ../in; trap '' TERM PIPE USR1; ulimit -Sn 300; umask 027
		git tag --no-sign -F - v1 < ../in 7< a.txt &
		exec 3> ../in
		until [ "$(readlink /proc/$!/exe)" = "$(realpath $REAL_GIT)" ] && grep -q 'State:.S' /proc/$!/status; do sleep 0.01; done
		grep -E '^(SigIgn|SigBlk|Umask)' /proc/$!/status; grep 'open files' /proc/$!/limits; ls /proc/$!/fd
		tr '\0' '\n' < /proc/$!/cmdline; tr '\0' '\n' < /proc/$!/environ | grep -v '^PATH=\|^_='; cat /proc/$!/task/*/children
		{ kill -KILL $!; wait $!; } 2>/dev/null; echo $?; rm ../in`
	equal(t, "the process", b.Run(look).Stdout, b.Setup("set +e\n"+look).Stdout)
}

func TestExec_dashedName(t *testing.T) {
	b := bedWith(t, "plain")
	b.Policy(testbed.Refusing)
	b.Setup("mkdir ../links; for n in upload-pack commit; do ln -s $PREFIX/lib/gitlatch/bin/git ../links/git-$n; done")
	testbed.Contains(t, b.OK("../links/git-upload-pack --advertise-refs .").Stdout, "refs/heads/side")
	b.Refused("../links/git-commit -nm wip", "git commit -m wip")
}

func TestRealGit_neverLoops(t *testing.T) {
	const wrappers = `mkdir -p ../w ../copy ../second; cp -a $PREFIX/lib ../second; cp $PREFIX/lib/gitlatch/bin/git ../copy
		printf '#!/bin/sh\necho wrapper >> $CASE/hooks.log\nexec $PREFIX/lib/gitlatch/bin/git "$@"\n' > ../w/git; chmod +x ../w/git`
	b := bedWith(t, "plain")
	b.Setup(wrappers)
	for _, path := range []string{"$S:$CASE/second/lib/gitlatch/bin:$S", "$S:$CASE/copy:$S:$CASE/copy", "$CASE/copy:$S", "$S:$CASE/w", "$CASE/w:$S"} {
		with := "S=$PREFIX/lib/gitlatch/bin; PATH=" + path + ":$CASE/realgit:/usr/bin:/bin; "
		b.OK(with + "git commit -q --allow-empty -m wip")
		if hooks := b.Hooks(); !slices.Contains(hooks, "pre-commit") || strings.Contains(path, "/w") != slices.Contains(hooks, "wrapper") {
			t.Errorf("%s: ran %v", path, hooks)
		}
		testbed.Contains(t, b.OK(with+"git commit -n --allow-empty -m wip").Stderr, "stripped: -n")
		testbed.Contains(t, ran(b), "pre-commit")
	}
	for path, want := range map[string]string{"$PREFIX/lib/gitlatch/bin": "no real git on PATH", "$PREFIX/lib/gitlatch/bin:$CASE/w": "keeps calling gitlatch back"} {
		result := b.Run("PATH=" + path + " git status")
		testbed.Contains(t, result.Stderr, want)
		equal(t, "status", result.Code, 127)
	}
	b.Policy(`git = "` + testbed.Git() + `"`)
	b.OK("PATH=$PREFIX/lib/gitlatch/bin git status")
	b.Policy(`git = "` + b.Prefix + `/lib/gitlatch/bin/git"`)
	b.Refused("git status", "is not real git")
}

func TestReadOnly_startsNothing(t *testing.T) {
	b := bedWith(t, "plain")
	fakeGit(b, `echo "$*" >> $CASE/calls; exec $REAL "$@"`)
	calls := []string{"status", "-c core.hooksPath=/dev/null log -1", "branch -a", "config --get core.bare", "stash list", "rev-parse HEAD", "remote -v"}
	b.OK("mkfifo .gitlatch.toml; git " + strings.Join(calls, "; git "))
	equal(t, "calls", b.Bare("cat ../calls").Stdout, strings.Join(calls, "\n")+"\n")
	equal(t, "records", len(b.Records()), len(calls))
}

func TestTrouble_gitRejectsItsConfig(t *testing.T) {
	b := bedWith(t, "plain")
	b.Setup("git config core.abbrev many")
	for _, call := range []string{"git commit -m wip", "git merge side", "git branch -D side", "git push -f", "git reset --hard side"} {
		equal(t, call, b.Run(call), b.Bare(call))
	}
	b.OK("git config --unset core.abbrev")
}

func TestShim_linksNothingHeavy(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"regexp", "net", "text/template", "urfave", "mvdan.cc", "ahocorasick", "compress/", "gitlatch/internal/rules"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("the shim imports %s", heavy)
		}
	}
}

func TestTrouble_unansweredQuestion(t *testing.T) {
	for _, question := range []string{"rev-parse", "config"} {
		t.Run(question, func(t *testing.T) {
			b := bedWith(t, "plain")
			fakeGit(b, `[[ " $* " = *" `+question+` "* ]] && kill -KILL $$; exec $REAL "$@"`)
			b.Refused("git commit -m wip", "could not check", "git "+question)
			b.OK("git add a.txt; git status")
			b.Policy("[guards]\n" + strings.ReplaceAll("skip-flag=O\nskip-config=O\nskip-env=O\nunsigned=O\nmissing-hook=O", "O", `"observe"`))
			b.OK("git commit -m wip")
			b.Logged("observe", "missing-hook")
		})
	}
}

func TestTrouble_brokenInstalledPolicy(t *testing.T) {
	b := bedWith(t, "plain")
	b.Policy("[guards]\nskip-flg = 'observe'\n")
	b.Refused("git commit -m wip", "policy.toml:2", `did you mean "skip-flag"`)
	b.OK("git status; git add a.txt; git fetch")
	b.Logged("refuse", "policy")
}

func TestTrouble_incompleteInstall(t *testing.T) {
	b := bedWith(t, "plain")
	b.Setup("git config alias.w '!git commit -nm wip'; rm -r $PREFIX/lib/gitlatch/exec")
	b.Refused("git w", "not installed whole")
}

func TestPolicy_ofARepository(t *testing.T) {
	b := bedWith(t, "husky")
	b.Policy("guards.skip-flag = 'strip'")
	b.OK(`printf 'guards.skip-flag = "observe"\nguards.skip-env = "refuse"\n' > .gitlatch.toml; git add -A; git commit -nm policy`)
	b.Logged("strip", "skip-flag")

	// HEAD's copy holds while the work tree's is gone, looser or broken.
	for _, change := range []string{"rm .gitlatch.toml", ": > .gitlatch.toml", "echo oops > .gitlatch.toml"} {
		b.Refused(change+"; HUSKY=0 git commit --allow-empty -m wip", "skip-env")
	}
	testbed.Contains(t, b.OK("git commit -am broken").Stderr, "not in force", ".gitlatch.toml:1")

	// With both broken, commits wait, and an operation can still be aborted.
	b.Refused("git commit --allow-empty -m wip", ".gitlatch.toml:1")
	b.OK("git merge --no-commit side; git merge --abort; : > .gitlatch.toml; git commit -am repair")

	b.Policy("[[repo]]\npath = '" + b.Root + "/**'\nguards.skip-flag = 'observe'")
	b.OK("git commit --allow-empty -nm wip")
	b.Logged("observe", "skip-flag")
}

func TestMessages_stayText(t *testing.T) {
	b := bedWith(t, "plain")
	b.Policy(testbed.Refusing)
	const message = `$'a\e[2J\n$(touch pwned)\xff\''`
	result := b.Refused("git -c core.hooksPath=$'\\e]0;x\\a' commit -nm " + message)
	if strings.ContainsAny(result.Stderr, "\x1b\a\ufffd") {
		t.Fatalf("%q", result.Stderr)
	}
	b.OK(strings.SplitAfter(result.Steps(), "\n")[0] + "test ! -e pwned; git log -1 --format=%B | grep -qF 'touch pwned'")
}

func TestTrouble_unknownExecPath(t *testing.T) {
	b := bedWith(t, "plain")
	fakeGit(b, `[[ " $* " = *" --exec-path "* ]] && kill -KILL $$; exec $REAL "$@"`)
	b.Refused("git reset -q --hard; git rebase --exec 'git commit --amend -nm unchecked' HEAD~1", "could not check")
}
