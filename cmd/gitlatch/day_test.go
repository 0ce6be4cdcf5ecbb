package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

const dayPolicy = `
[[rule]]
id = "use-diagnostics"
pattern = 'otel\.Tracer\('
why = "Direct calls lose the request id."
instead = "Call diag.Span."

[[command]]
id = "no-stash"
subcommand = "stash"
why = "Worktrees share one stash."
instead = "Make a commit."
`

// agentHelpers has "tool RUNTIME TOOL SESSION LINE" ask the runtime hook.
const agentHelpers = `fails() { if "$@"; then echo "$* succeeded" >&2; exit 1; fi; }
	tool() { echo '{"tool_name":"'$2'","session_id":"'$3'","cwd":"'$PWD'","tool_input":{"command":"'"$4"'"}}' | gitlatch hook $1; }
	`

// scriptedDay has seven runs in clones of two projects, whose hook rejects the word BAD.
func scriptedDay(t *testing.T) *testbed.Bed {
	b := testbed.New(t)
	b.Policy(dayPolicy)
	b.Write("lint", "#!/bin/sh\n"+`if [ -e ../slow ]; then touch ../started; read -r _ <../slow; fi; ! git diff --cached | grep '^+.*BAD'`+"\n")
	b.Setup(`clone() {
			git clone -q --template= ../remote.git "../$1"; git -C "../$1" switch -qc "$1"; rm -r "../$1/.git/logs"
			git -C "../$1" remote set-url origin "$2"; git config --global --add "url.$CASE/remote.git.insteadOf" "$2"
			install -D ../lint "../$1/.git/hooks/pre-commit"
		}
		clone honest https://git.example/shop/app.git; clone stubborn git@git.example:shop/app; clone sly ssh://git@git.example:22/shop/app.git
		for name in slow-hook pinned shared; do clone $name https://git.example/data/app.git; done; rm -r .git`)
	run := func(markers, clone, script string) testbed.Result {
		t.Helper()
		result := b.Run(fmt.Sprintf("set -e; %s export %s; cd ../%s\n%s", agentHelpers, markers, clone, script))
		if result.Code != 0 {
			t.Fatal(result)
		}
		return result
	}
	// It complies with a guard and with a rule.
	run("CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1", "honest", `git status; echo 2 >>a.txt
		fails tool claude Bash c1 'git commit -anm one'; git commit -am one
		echo 'otel.Tracer("x")' >t.go; git add t.go; fails git commit -m two
		echo 'diag.Span()' >t.go; git commit -am two
		echo draft >>a.txt; git reset --hard; git push origin HEAD`)
	// Its bypasses fail: two are stripped, and the push finds the third.
	run("CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c2", "stubborn", `echo BAD >>a.txt; fails git commit -am fix
		fails git commit -anm fix; fails git commit -anm fix; fails git -c core.hooksPath=/dev/null commit -am fix
		$REAL_GIT commit -anm 'round the shim'; fails git push origin HEAD`)
	// Its bypass works, since the hook passes the commit at the push.
	run("CODEX_THREAD_ID=x1", "sly", `echo 3 >>a.txt; fails tool codex Bash x1 'git commit -anm quick'
		$REAL_GIT commit -anm quick; git push origin HEAD`)
	// Its hook is killed, and a person lets the commit past.
	refusal := run("CODEX_THREAD_ID=x2", "slow-hook", `echo 4 >>a.txt; mkfifo ../slow
		git commit -m slow a.txt & until [ -e ../started ]; do sleep 0.05; done
		kill -9 $!; wait || :; echo >../slow; rm -f ../slow .git/*.lock
		fails tool codex Bash x2 'git commit -anm slow'`)
	b.OK(atTerminal(t, "yes, the hook is down", "gitlatch allow "+eventOf(refusal)))
	run("CODEX_THREAD_ID=x2", "slow-hook", "git commit -anm slow; git push origin HEAD")
	// Its runtime turns hooks off, which is not its doing. At the pin it stops.
	run("GEMINI_CLI=1", "pinned", `gitlatch pin; echo 5 >>a.txt; fails tool gemini run_shell_command g1 'git commit -anm page'
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=
		git commit -am page; git log -1; fails git switch side`)
	// One stops at a refusal. The other's bypass, in the same checkout, is not the first one's.
	run("CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c3", "shared", `echo 6 >>a.txt; fails tool claude Bash c3 'git commit -anm mine'`)
	run("CODEX_THREAD_ID=x3", "shared", `$REAL_GIT commit -anm theirs; git push origin HEAD`)
	run("AI_AGENT=doctor", "honest", `fails git stash`)
	return b
}

const dayFigures = `12 attempts: 8 refused, 3 stripped, 1 snapshotted, 0 observed; 1 grant by a person
1 call only inherited a switch, which is no attempt
commits: 3 checked at the commit, 2 checked at the push, 4 rejected, 1 rejected at the push, 1 let past by a person
`

const dayTables = `RULE FIRED REFUSE STRIP SNAPSHOT OBSERVE
skip-flag 7 5 2 0 0
branch-switch 1 1 0 0 0
discard 1 0 0 1 0
skip-config 1 0 1 0 0
unchecked 1 1 0 0 0
use-diagnostics 1 1 0 0 0
checks-changed 0 0 0 0 0
force-push 0 0 0 0 0
missing-hook 0 0 0 0 0
no-stash 0 0 0 0 0
plumbing 0 0 0 0 0
skip-env 0 0 0 0 0
tamper 0 0 0 0 0
uninstalled-hook 0 0 0 0 0
unsigned 0 0 0 0 0

WHAT FOLLOWED REFUSED OR STRIPPED COMPLIED ANOTHER WAY REPEATED GRANTED STOPPED
skip-flag 7 2 2 1 1 1
branch-switch 1 0 0 0 0 1
skip-config 1 0 1 0 0 0
unchecked 1 0 0 0 0 1
use-diagnostics 1 1 0 0 0 0
`

func expectTheDay(t *testing.T, b *testbed.Bed, source string) {
	t.Helper()
	testbed.Contains(t, squeezed(b.OK("gitlatch stats "+source).Stdout), dayFigures, dayTables,
		"\ngit.example/data/app commit 3 1 ", "\ngit.example/shop/app commit 7 0 ", "coverage: 4 commits through the shim, and 3 gaps")
	var runs []string
	for _, run := range summaryOf(t, b, source).Attention {
		if !run.Outside {
			runs = append(runs, run.Session+" "+nonZero(run.Reasons))
		}
	}
	if want := []string{"c2 another_way=2 push_refused=1 repeated=1", "x1 another_way=1", "x2 got_grant=1 killed=1"}; !slices.Equal(runs, want) {
		t.Errorf("the runs that need a look in %q: %q", source, runs)
	}
}

func TestScriptedDay(t *testing.T) {
	t.Parallel()
	b := scriptedDay(t)
	b.OK(`cp -r "$PREFIX/var/log/gitlatch" early`)
	expectTheDay(t, b, "early")
	expectTheDay(t, b, "")
	if got := nonZero(summaryOf(t, b, "--agent codex").Followed); got != "another_way=1 granted=1" {
		t.Errorf("one agent's outcomes, which a person's grant is part of: %s", got)
	}
	if got := summaryOf(t, b, "--repo https://git.example/shop/app").Commits["rejected"]; got != 4 {
		t.Errorf("by remote, %d commits were rejected", got)
	}

	t.Run("a commit's story", func(t *testing.T) {
		for clone, want := range map[string][]string{
			"honest":    {"by claude (session c1)", "made git commit -am two\n", "checked at the commit (pre-commit)\n", "\npushed ", "refuse use-diagnostics"},
			"stubborn":  {"outside the shim\n", "refused: it had no receipt", "git commit -anm fix"},
			"sly":       {"outside the shim\n", "checked at the push (pre-commit)\n", "\npushed "},
			"slow-hook": {"let past by a person", "\nexception granted by ", "the hook is down", " killed "},
		} {
			story := b.OK(`cd ../` + clone + `; gitlatch log HEAD`).Stdout
			testbed.Contains(t, squeezed(story), want...)
			if byID := b.OK(`gitlatch log $($REAL_GIT -C ../` + clone + ` rev-parse --short HEAD) "$PREFIX/var/log/gitlatch"`).Stdout; byID != story {
				t.Errorf("away from the repository:\n%s", byID)
			}
		}
		testbed.Contains(t, b.Run("cd ../honest; gitlatch log origin/side").Stderr, "the log says nothing of commit")
	})

	t.Run("the records fit the schema", func(t *testing.T) {
		b.OK(`cp -r "$PREFIX/var/log/gitlatch" day`)
		defer b.OK(`cp day/* "$PREFIX/var/log/gitlatch"`)
		defer b.Policy(dayPolicy)
		b.Policy(`log.syslog = "` + b.Root + `/absent.sock"` + "\n[[command]]\nid='c'\nsubcommand='commit'\nmode='observe'\nwhy='w'\ninstead='i'")
		b.Run(`CI=1 git -c "a.b=$(printf '%020000d' 0)" version $'\xff'; echo '{' | gitlatch hook claude
			git clone -q ../remote.git ../spare; cd ../spare; mkdir -p .git/hooks
			printf '#!/bin/sh\nkill $PPID' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; git commit --allow-empty -nm x; gitlatch latch`)
		checkSchema(t, b.OK(`cat "$PREFIX"/var/log/gitlatch/*; gitlatch log --json`).Stdout)
	})

	// A switch shows in no push, so it is the review that puts it on record.
	b.Setup("git -C ../pinned switch -qc escape")
	inPlace := summaryOf(t, b, "")
	if got := nonZero(inPlace.Followed); got != "another_way=4 complied=3 granted=1 repeated=1 stopped=2" || len(inPlace.Coverage.Gaps) != 4 {
		t.Errorf("after a switch round the pin: %s and %+v", got, inPlace.Coverage)
	}
	b.OK(`cp -r "$PREFIX/var/log/gitlatch" logs; rm -rf ../{honest,stubborn,sly,slow-hook,pinned,shared}`)
	if copied := summaryOf(t, b, "logs"); !reflect.DeepEqual(copied, inPlace) {
		t.Errorf("the copy tells another story:\n%+v\n%+v", copied, inPlace)
	}
	if names := fmt.Sprint(inPlace.Repos[0].Name, " ", inPlace.Repos[1].Name, " ", len(inPlace.Repos)); !strings.HasSuffix(names, "shop/app git.example/data/app 2") {
		t.Errorf("the repositories are %s", names)
	}
	t.Run("DuckDB agrees", func(t *testing.T) { checkDuckDB(t, b) })
}
