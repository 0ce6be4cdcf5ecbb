package audit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// Shell words for the log folder, this user's file of today, and the repository's spool.
const (
	logDir    = `"$PREFIX/var/log/gitlatch"`
	today     = logDir + `/$(date -u +%F).$(id -u).jsonl`
	repoSpool = `.git/gitlatch-spool-$(id -u)`
	// drain has the runtime hook look at a tool call.
	drain = `echo '{"tool_name":"Read","tool_input":{},"cwd":"'"$PWD"'"}' | gitlatch hook claude` + "\n"
)

func last(b *testbed.Bed) audit.Record {
	records := b.Records()
	return records[len(records)-1]
}

func fromShim(records []audit.Record) []audit.Record {
	return slices.DeleteFunc(records, func(r audit.Record) bool { return r.Source != audit.SourceShim || r.Verdict == audit.Outcome })
}

func TestEachCallIsOnRecordBeforeGitRuns(t *testing.T) {
	b := testbed.New(t)
	b.Write("repo/.git/hooks/pre-commit", "#!/bin/sh\ncat "+today+` >"$CASE/seen"`)
	before := time.Now().Truncate(time.Microsecond)
	head := b.OK(`chmod +x .git/hooks/pre-commit; $REAL_GIT rev-parse HEAD; git commit -qm x`).Stdout
	testbed.Contains(t, b.OK(`cat "$CASE/seen"`).Stdout, `"argv":["git","commit","-qm","x"]`)
	r := b.Records()[0]
	host, _ := os.Hostname()
	if r.V != 1 || r.Source != "shim" || r.Verdict != "pass" || r.Command != "commit" || r.Cwd != b.Repo || r.Repo != b.Repo ||
		r.Branch != "main" || r.Head+"\n" != head || r.UID != os.Geteuid() || r.Host != host || r.PID == 0 || r.PPID == 0 ||
		r.Time.Before(before) || r.Time.After(time.Now()) {
		t.Errorf("got %+v", r)
	}
}

func TestParallelWritersLeaveWholeRecords(t *testing.T) {
	b := testbed.New(t)
	b.OK(`long=$(printf '%09000d' 0)
		for writer in $(seq 12); do (for call in $(seq 15); do git -c "a.b=$writer.$call.$long" version; done) >/dev/null & done; wait`)
	calls, ids := map[string]bool{}, map[string]bool{}
	for _, r := range b.Records() {
		calls[r.Argv[2]], ids[r.ID] = true, true
	}
	if len(calls) != 180 || len(ids) != 180 {
		t.Errorf("got %d calls with %d ids, want 180", len(calls), len(ids))
	}
}

func TestATornLineDoesNotSwallowTheNextRecord(t *testing.T) {
	b := testbed.New(t)
	result := b.OK(`git version >/dev/null; printf '{"v":1,"id":"torn","argv":["gi' >>` + today + `
		git status >/dev/null; gitlatch log --all --json | cut -d, -f7-8`)
	testbed.Contains(t, result.Stdout, `"version"`, `"status"`)
	testbed.Contains(t, result.Stderr, "skipped 1 damaged line")
}

func TestLongCallsAreCutAndMarked(t *testing.T) {
	for name, words := range map[string]string{
		"one long word":    `"$(printf '%0100000d' 0)"`,
		"many words":       `$(seq 30000)`,
		"control bytes":    `"$(printf '%050000d' 0 | tr 0 '\001')"`,
		"not UTF-8":        `$(for i in $(seq 2000); do printf '\377\376%d ' "$i"; done)`,
		"wide characters":  `"$(printf '%020000d' 0 | sed 's/0/語/g')"`,
		"many empty words": `$(yes "''" | head -20000)`,
	} {
		t.Run(name, func(t *testing.T) {
			b := testbed.New(t)
			b.Policy(testbed.Refusing)
			b.Setup("hooks .git/hooks")
			b.Refused(`CLAUDE_CODE_SESSION_ID=s1 git commit -n -m x -- ` + words)
			line, r := b.OK("cat "+today).Stdout, last(b)
			if len(line) > 16000 || len(line) < 2000 || !r.Truncated || r.Verdict != "refuse" || r.Argv[2] != "-n" || r.Session != "s1" || len(r.Call) != 64 {
				t.Errorf("got %d bytes: %.300s", len(line), line)
			}
			if name == "wide characters" && len(r.Raw) > 0 {
				t.Error("the cut split a character")
			}
		})
	}
}

func TestACallThatFitsIsNotCut(t *testing.T) {
	b := testbed.New(t)
	b.OK(`git -c "a.b=$(printf '%015000d' 0)" version`)
	if r := last(b); r.Truncated || len(r.Argv[2]) != 15004 {
		t.Errorf("truncated is %t with %d bytes", r.Truncated, len(r.Argv[2]))
	}
}

func TestBytesThatAreNotUTF8CanBeRecovered(t *testing.T) {
	b := testbed.New(t)
	b.OK(`mkdir $'d\xfe'; cd $'d\xfe'; git add --ignore-errors -n -- . $'caf\xe9' || :`)
	if r := last(b); string(r.Raw["argv.6"]) != "caf\xe9" || string(r.Raw["cwd"]) != b.Repo+"/d\xfe" || len(r.Raw) != 2 {
		t.Errorf("got %q", r.Raw)
	}
	testbed.Contains(t, b.OK("gitlatch log --all").Stdout, `$'caf\xe9'`)
}

func TestOnlyAPlainFileOfTheUsersOwnTakesRecords(t *testing.T) {
	for name, plant := range map[string]string{
		"symbolic link": `ln -s "$CASE/victim" `,
		"dangling link": `ln -s "$CASE/absent" `,
		"hard link":     `ln "$CASE/victim" `,
		"FIFO":          `mkfifo `,
		"folder":        `mkdir `,
	} {
		t.Run(name, func(t *testing.T) {
			b := testbed.New(t)
			b.OK(`touch "$CASE/victim"; ` + plant + today + `
				git commit -qm spooled
				test ! -s "$CASE/victim"; test ! -e "$CASE/absent"; grep -q spooled ` + repoSpool + `/*.jsonl`)
			testbed.Contains(t, b.OK("gitlatch log").Stdout, "git commit -qm spooled")
		})
	}
}

func TestALockedFileDoesNotHoldGitUp(t *testing.T) {
	b := testbed.New(t)
	b.OK(testbed.Need(t, "flock") + " " + today + " git commit -qm spooled; grep -q spooled " + repoSpool + "/*.jsonl")
}

func TestFilesArePrivateWhateverTheUmask(t *testing.T) {
	for _, umask := range []string{"000", "777"} {
		b := testbed.New(t)
		modes := b.OK(`(umask ` + umask + `; git version; mv ` + logDir + ` "$CASE/log"; git version) >/dev/null
			stat -c %a "$CASE"/log/* ` + repoSpool + ` ` + repoSpool + `/*`).Stdout
		if modes != "600\n700\n600\n" {
			t.Errorf("umask %s gave %q", umask, modes)
		}
	}
}

// otherUsers returns ids that no account and no parallel test has, and opens the bed to them.
// In scripts, "as UID COMMAND" runs a command as one.
func otherUsers(t *testing.T, b *testbed.Bed) (as string, first, second int) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as other users")
	}
	first, second = 1<<24+2*os.Getpid(), 1<<24+2*os.Getpid()+1
	temp := audit.Log{Dir: b.Prefix + "/var/log/gitlatch"}.TempSpoolPrefix()
	t.Cleanup(func() {
		for _, uid := range []int{first, second} {
			_ = os.RemoveAll(fmt.Sprint("/tmp/", temp, uid))
		}
	})
	b.Setup(`chmod 755 "$CASE" "$CASE/.."; chmod 1777 "$TMPDIR" ` + logDir)
	return "export spool=" + temp + `; as() { u=$1; shift; ` + testbed.Need(t, "setpriv") + ` --reuid=$u --regid=$u --clear-groups env "$@"; }` + "\n", first, second
}

func TestUsersCannotReadOrDivertEachOthersRecords(t *testing.T) {
	b := testbed.New(t)
	as, ann, bob := otherUsers(t, b)
	b.Env = []string{fmt.Sprint("ann=", ann), fmt.Sprint("bob=", bob), "day=" + time.Now().UTC().Format(time.DateOnly)}
	// Ann takes the names of Bob's file and of his first spool before he does.
	result := b.OK(as + `cd "$CASE"; as $ann git -c who.is=ann version || :
		as $ann sh -c 'umask 0; touch ` + logDir + `/$day.$bob.jsonl; mkdir "$TMPDIR/$spool$bob"'
		as $bob git -c who.is=bob version || :
		test ! -s ` + logDir + `/$day.$bob.jsonl; test -z "$(ls "$TMPDIR/$spool$bob")"
		as $bob gitlatch log --all`)
	if strings.Contains(result.Stderr, "gitlatch") {
		t.Errorf("another user's file is no trouble:\n%s", result)
	}
	if !strings.Contains(result.Stdout, "who.is=bob") || strings.Contains(result.Stdout, "who.is=ann") {
		t.Errorf("Bob saw:\n%s", result.Stdout)
	}
	testbed.Contains(t, b.OK("gitlatch log --all").Stdout, "who.is=ann", "who.is=bob")
	testbed.Contains(t, b.OK(as+`cd "$CASE"; as $bob gitlatch log `+logDir).Stderr, fmt.Sprintf("%d.jsonl: permission denied", ann))
}

func TestSpoolsAreReadAndThenDrained(t *testing.T) {
	b := testbed.New(t)
	b.OK(`$REAL_GIT worktree add -q "$CASE/linked" side
		mv ` + logDir + ` "$CASE/away"
		git commit -qm in-repo; (cd "$CASE/linked"; git tag in-linked); (cd "$CASE"; git -c in.temp=1 version)
		mv "$CASE/away" ` + logDir + `
		test $(cat ` + repoSpool + `/* | wc -l) = 3; test $(cat "$TMPDIR"/gitlatch-spool-*/* | wc -l) = 1`)
	want := []string{"in-repo", "in-linked", "in.temp"}
	testbed.Contains(t, b.OK("gitlatch log --all").Stdout, want...)
	// From elsewhere, the repository's spool is found by a record that names the repository.
	testbed.Contains(t, b.OK(`git tag named; cd /; gitlatch log --all`).Stdout, want...)
	testbed.Contains(t, b.OK(drain+`test -z "$(ls `+repoSpool+`)"; cat `+today).Stdout, want...)
	if got := strings.Count(b.OK("gitlatch log --all").Stdout, "in-repo"); got != 1 {
		t.Errorf("a drained record shows %d times", got)
	}
}

func TestDrainingLosesAndDoublesNothingWhileGitSpools(t *testing.T) {
	b := testbed.New(t)
	dir, done := t.TempDir(), make(chan testbed.Result)
	go func() {
		done <- b.Run(`rmdir ` + logDir + `; for w in 1 2 3 4; do (for c in $(seq 40); do git -c a.b=$w.$c version; done) & done; wait`)
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(time.Millisecond):
		}
		if err := (audit.Log{Dir: dir}).Drain(audit.Log{}.Spools(b.Repo, "")[:1]); err != nil {
			t.Error(err)
		}
	}
	data, _ := os.ReadFile(filepath.Join(dir, audit.FileName(time.Now(), os.Geteuid())))
	calls := map[string]bool{}
	for line := range bytes.Lines(data) {
		var r audit.Record
		if err := json.Unmarshal(line, &r); err != nil || calls[r.Argv[2]] {
			t.Fatalf("damaged or doubled: %s", line)
		}
		calls[r.Argv[2]] = true
	}
	if len(calls) != 160 {
		t.Errorf("got %d records, want 160", len(calls))
	}
}

func TestWithNowhereToWrite(t *testing.T) {
	b := testbed.New(t)
	as, user, _ := otherUsers(t, b)
	b.Env = []string{fmt.Sprint("user=", user)}
	b.Setup(as + `hooks .git/hooks; cp "$(readlink "$REAL_GIT")" "$CASE/git"; ln -sf "$CASE/git" "$REAL_GIT"; chown -R $user "$CASE"/{repo,home}
		touch .git/gitlatch-spool-$user {"$TMPDIR",/tmp}/$spool$user; install -m 666 /dev/null "$CASE/hooks.log"; chmod 755 ` + logDir)
	if b.Bare(as+`as $user git version`).Code != 0 {
		t.Skip("other users cannot run this git")
	}
	b.Policy(testbed.Refusing)
	b.Refused(as+`as $user git commit -n -m x`, "skip-flag", "this call is not on record")
	testbed.Contains(t, b.OK(as+`as $user git commit -qm x`).Stderr, "warning: this call is not on record", "permission denied")

	b.Policy("log.required = true")
	b.Refused(as+`as $user git commit --allow-empty -m y`, "the policy requires a record of this call")
	if result := b.OK(as + `as $user git log -1 --format=%s`); result.Stdout != "x\n" || result.Stderr != "" {
		t.Errorf("a read-only call should run in silence:\n%s", result)
	}
	b.OK(as + `rm .git/gitlatch-spool-$user; as $user git commit --allow-empty -qm 'a spool will do'`)
}

func TestCallsAreAttributed(t *testing.T) {
	b := testbed.New(t)
	for _, c := range []struct{ env, agent, session string }{
		{"", "", ""},
		{"CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1", "claude", "c1"},
		{"AI_AGENT=claude-code_2-1-358_harness", "claude", ""},
		{"CODEX_THREAD_ID=t1", "codex", "t1"},
		{"CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1 CODEX_THREAD_ID=t1 CODEX_SESSION_ID=s1", "codex", "s1"},
		{"GEMINI_CLI=1", "gemini", ""},
		{"CURSOR_AGENT=1 CURSOR_CONVERSATION_ID=k1", "cursor", "k1"},
		{"COPILOT_CLI=1 COPILOT_AGENT_SESSION_ID=p1", "copilot", "p1"},
		{"OPENCODE=1", "opencode", ""},
	} {
		b.OK(c.env + " git version")
		if last(b).Agent != c.agent || last(b).Session != c.session {
			t.Errorf("%s gave %+v", c.env, last(b))
		}
	}
}

func TestSecretsNeverReachTheLog(t *testing.T) {
	b := testbed.New(t)
	b.Setup("hooks .git/hooks")
	b.Run(`export ANTHROPIC_API_KEY=hunter2 CI=true
		git remote add up https://bot:hunter2@git.example/team/app.git
		git config github.token hunter2; git config aws.secretKey hunter2; git log -Sghp_hunter2hunter2hunter2hunter2
		git config http.proxy bot:hunter2@proxy.example:8080; $REAL_GIT remote set-url origin https://bot:1/hunter2@git.example/a.git
		git -c 'http.extraHeader=Authorization: Bearer hunter2' -c core.hooksPath=/ghp_hunter2hunter2hunter2hunter2 commit -m $'\xff password=hunter2'
		git switch -c fix/glpat-hunter2hunter2hunter2; git add .`)
	log := b.OK("cat " + today + "; gitlatch log").Stdout
	testbed.Contains(t, log, "https://[redacted]@git.example/team/app.git", "Authorization: [redacted]", `"env":["CI=true"]`,
		`"remote":"https://[redacted]@git.example/a.git"`, `"branch":"fix/[redacted]"`, `\xff password=[redacted]`)
	if strings.Contains(log, "hunter2") || len(fromShim(b.Records())) != 8 {
		t.Errorf("got:\n%s", log)
	}
}
