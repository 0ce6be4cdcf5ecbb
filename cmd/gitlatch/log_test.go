package main

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/sys/text"
)

// recordLine returns a line of the log in which the id says what the record is for.
func recordLine(id string, when time.Time, r audit.Record) string {
	r.V, r.ID, r.Time, r.Source, r.Argv = 1, id, when, audit.SourceShim, []string{"git", id}
	return string(r.Line())
}

func idsShown(t *testing.T, b *testbed.Bed, arguments string) string {
	t.Helper()
	var ids []string
	for line := range strings.Lines(b.OK("gitlatch log --json " + arguments).Stdout) {
		var r audit.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		ids = append(ids, r.ID)
	}
	return strings.Join(ids, " ")
}

func TestLog_filters(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	now := time.Now()
	b.Write("repo/a.jsonl", recordLine("new", now.Add(-time.Minute), audit.Record{Verdict: "strip", Rules: []string{"skip-env"}, Agent: "codex", Session: "x123", Repo: "/w/api"})+
		recordLine("read", now.Add(-2*time.Minute), audit.Record{Verdict: "pass", ReadOnly: true, Cwd: "/w/api/sub"})+
		recordLine("trial", now.Add(-3*time.Minute), audit.Record{Verdict: "refuse", Agent: "doctor"})+
		recordLine("old", sampleStart, audit.Record{Verdict: "refuse", Rules: []string{"skip-flag", "unsigned"}, Agent: "claude", Repo: "/w/api-two"})+
		recordLine("here", now.Add(-30*time.Hour), audit.Record{Verdict: "pass", Repo: b.Repo}))
	for arguments, want := range map[string]string{
		"":                                       "old here new",
		"--all":                                  "old here trial read new",
		"--since 1h":                             "new",
		"--since 2d --until 1d":                  "here",
		"--until 2026-03-03":                     "old",
		"--until '2026-03-02 08:00'":             "",
		"--since 2026-03-02T09:00:00+01:00":      "old here new",
		"--verdict refuse --verdict strip":       "old new",
		"--rule unsigned":                        "old",
		"--repo /w/api --all":                    "read new",
		"--repo api":                             "new",
		"--repo .":                               "here",
		"--agent none":                           "here",
		"--agent doctor":                         "trial",
		"--session x1":                           "new",
		"--agent claude --verdict strip":         "",
		"--agent claude --agent codex --repo /w": "old new",
	} {
		if got := idsShown(t, b, arguments+" a.jsonl"); got != want {
			t.Errorf("%s shows %q, want %q", arguments, got, want)
		}
	}
	testbed.Contains(t, squeezed(b.OK("TZ=XXX-2 gitlatch log a.jsonl; TZ=Asia/Tokyo gitlatch log a.jsonl --until '2026-03-02 17:01'").Stdout),
		"TIME EVENT VERDICT RULES OUTCOME AGENT VIA REPO COMMAND\n2026-03-02 17:00:00 old refuse skip-flag,unsigned - claude shim api-two git old\n")
	for arguments, want := range map[string]string{
		"--since soon":          `--since: "soon" is no age or time`,
		"--since 1h --until 2h": "is not before",
		"--verdict refused":     `"refused" is no verdict`,
		"--follow -":            "not standard input",
		"abcdefabcdef":          `no event, commit, file or folder "abcdefabcdef"`,
	} {
		if result := b.Run("gitlatch log " + arguments); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("want %q:\n%s", want, result)
		}
	}
}

func TestLog_sinceOpensNoOlderDay(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.Write("prefix/var/log/gitlatch/"+audit.FileName(time.Now().AddDate(0, 0, -2), 7), "damaged\n")
	testbed.Contains(t, b.OK("git tag v1; gitlatch log").Stderr, "1 damaged line")
	if result := b.OK("gitlatch log --since 1h"); result.Stderr != "" || !strings.Contains(result.Stdout, "git tag v1") {
		t.Error(result)
	}
}

func TestLog_sortsMoreThanItKeepsInMemory(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	var log strings.Builder
	for i := range 40_000 {
		log.WriteString(recordLine(strconv.Itoa(i), sampleStart.Add(time.Duration(i)*time.Second), audit.Record{Verdict: "pass", Cwd: strings.Repeat("/a", 100)}))
	}
	b.Write("repo/a.jsonl", log.String())
	b.OK(`test $(wc -c <a.jsonl) -gt $((12 << 20))
		shuf --random-source=a.jsonl a.jsonl | gitlatch log --json - | cmp - a.jsonl; test -z "$(ls "$TMPDIR")"`)
}

func TestLog_anAttemptAndItsOutcomeAreOneRow(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	commit := strings.Repeat("c", 40)
	var log strings.Builder
	for i, r := range []audit.Record{
		{ID: "landed", Verdict: "strip", Rules: []string{"skip-flag"}, Awaited: true},
		{ID: "cut", Verdict: "pass", Awaited: true},
		{ID: "reset", Verdict: "pass", Awaited: true},
		{ID: "signalled", Verdict: "pass", Awaited: true},
		{ID: "o1", Verdict: "outcome", Parent: "reset", Exit: new(0), Rules: []string{"discard"}, Snapshot: "s1"},
		{ID: "o2", Verdict: "outcome", Parent: "landed", Exit: new(0), DurationMS: 2460, Commits: []string{commit}},
		{ID: "o3", Verdict: "outcome", Parent: "signalled", Exit: new(143), Signal: 15},
		{ID: "o4", Verdict: "outcome", Parent: "pruned", Exit: new(1)},
	} {
		log.WriteString(recordLine(r.ID, sampleStart.Add(time.Duration(i)*time.Second), r))
	}
	b.Write("repo/a.jsonl", log.String())
	b.OK("gitlatch log --json a.jsonl >joined.jsonl; tac a.jsonl >reversed.jsonl")
	for _, sources := range []string{"a.jsonl", "reversed.jsonl", "joined.jsonl", "a.jsonl reversed.jsonl", "a.jsonl joined.jsonl", "joined.jsonl a.jsonl"} {
		var rows []string
		for line := range strings.Lines(squeezed(b.OK("gitlatch log " + sources).Stdout)) {
			row, _, _ := strings.Cut(line[len(time.DateTime)+1:], " - shim")
			rows = append(rows, row)
		}
		want := []string{"landed strip skip-flag ok ccccccc 2.5s", "cut pass - killed", "reset snapshot discard ok",
			"signalled pass - killed by signal 15", "o4 outcome - exit 1"}
		if !slices.Equal(rows[1:], want) {
			t.Errorf("%s gives %q", sources, rows[1:])
		}
	}
	testbed.Contains(t, b.OK("gitlatch log --json o2 a.jsonl").Stdout, `"id":"landed"`, `"exit":0,"duration_ms":2460,"commits":["`+commit)
	testbed.Contains(t, b.OK("gitlatch log --json cut a.jsonl").Stdout, `"unfinished":"killed"`)
}

func TestLog_tellsARunningCallFromAKilledOne(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.Write("repo/.git/hooks/pre-commit", "#!/bin/sh\ntouch ../started\nread -r _ <../go\n")
	result := b.OK(`chmod +x .git/hooks/pre-commit; mkfifo ../go
		await() { until "$@"; do sleep 0.05; done; }
		git commit -qm slow & shim=$!
		await test -e ../started; gitlatch log
		gitlatch log --follow >../shown & trap "kill $!" EXIT
		kill -9 $shim; echo >../go; await grep -qs killed ../shown; cat ../shown`)
	if rows := strings.Split(squeezed(result.Stdout), "\n"); len(rows) != 5 || !strings.Contains(rows[1], " running ") || !strings.Contains(rows[3], " killed ") {
		t.Error(result)
	}
}

// The sample was written by the first release, which logged no outcomes.
func TestLog_opensAStoredLog(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	sample := testbed.Source() + "/cmd/gitlatch/testdata/log-v1.jsonl"
	b.OK("gitlatch log --all --json " + sample + " | cmp - " + sample)
	shown := b.OK("gitlatch log " + sample)
	testbed.Contains(t, shown.Stdout, `git tag $'v\xff'`)
	if shown.Stderr != "" || strings.Contains(shown.Stdout, "killed") {
		t.Error(shown)
	}
	got := summaryOf(t, b, sample)
	if got.Events != 10 || got.ReadOnly != 1 || got.Firings != (stats.Firings{Fired: 5, Refuse: 4, Snapshot: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestLog_showsAnEventAmongItsRunsCalls(t *testing.T) {
	b := rejectingBed(t)
	event := eventOf(b.Refused(`export CLAUDE_CODE_SESSION_ID=c1; for i in $(seq 12); do git tag before$i; done; git status
		CLAUDE_CODE_SESSION_ID=c2 git tag elsewhere; git commit -n -m wip`))
	b.OK("CLAUDE_CODE_SESSION_ID=c1 git tag after\n" + atTerminal(t, "yes", "gitlatch allow "+event))
	shown := squeezed(b.OK("gitlatch log " + event).Stdout)
	testbed.Contains(t, shown, "verdict refuse\nrule skip-flag\ncommand git commit -n -m wip\nfound -n would skip", "session c1\n", "branch main\n")
	_, table, _ := strings.Cut(shown, "COMMAND\n")
	var calls []string
	for line := range strings.Lines(table) {
		if words := strings.Fields(line); words[0] == ">" {
			calls = append(calls, "THIS")
		} else {
			calls = append(calls, strings.TrimPrefix(words[len(words)-1], "before"))
		}
	}
	if got := strings.Join(calls, " "); got != "3 4 5 6 7 8 9 10 11 12 THIS after "+event {
		t.Errorf("got the calls %s", got)
	}
	testbed.Contains(t, b.OK("gitlatch log "+event+" --all").Stdout, "git status")
	if got := idsShown(t, b, event); got != event {
		t.Errorf("--json shows %q", got)
	}
}

func TestLog_follow(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	result := b.OK(`log=$PREFIX/var/log/gitlatch; git tag t-before
		gitlatch log --follow --repo . >../shown & trap "kill $!" EXIT
		await() { until grep -qs "$1" ../shown; do sleep 0.05; done; }
		await t-before; git tag t-appended; await t-appended
		flock "$log"/*.jsonl git tag t-spooled; await t-spooled
		echo '{"tool_name":"Read","tool_input":{},"cwd":"'"$PWD"'"}' | gitlatch hook claude
		line=$(head -1 "$log"/*.jsonl | sed 's/"id":"./"id":"u/; s/t-before/t-in-halves/')
		printf %s "${line:0:99}" >"$log/other.jsonl"; git tag t-between; await t-between
		echo "${line:99}" >>"$log/other.jsonl"; await t-in-halves; grep -o 't-[a-z-]*$' ../shown`)
	if result.Stdout != "t-before\nt-appended\nt-spooled\nt-between\nt-in-halves\n" || result.Stderr != "" {
		t.Error(result)
	}
}

// hostileText would retitle and clear a terminal, reverse its line, or run in a page.
const hostileText = "<img/src=x/onerror=document.title='hit'></script><script>document.title='hit'</script>\u202e\u009b2J\xff"

// hostileBed logs that text as a folder, a branch, an argument, an agent and a session, and leaves it in the reflog.
func hostileBed(t *testing.T) (b *testbed.Bed, event string) {
	b = rejectingBed(t)
	b.Env = []string{"name=" + hostileText, "text=" + hostileText + "\x1b]0;hit\x07\x1b[2J\r\nforged\x7f"}
	b.Setup(`mkdir -p "../$text"; cp -a . "../$text/$(echo "$name" | tr / _)"`)
	return b, eventOf(b.Refused(`cd "../$text"/*; git switch -qc "$name"; $REAL_GIT commit -qn -m "$text"
		export AI_AGENT=$text; git commit -n -m "$text"; CLAUDE_CODE_SESSION_ID=$text git commit -n -m "$text"`))
}

func TestLog_hostileTextStaysText(t *testing.T) {
	b, event := hostileBed(t)
	forged, _ := json.Marshal(map[string]any{"id": "\x1b[2J", "time": time.Now(), "verdict": "refuse", "source": "\x1b[2J", "rules": []string{"\x1b[2J"}, "cwd": b.Repo})
	b.Write("prefix/var/log/gitlatch/\x1b[2J.jsonl", string(forged)+"\ndamaged\n"+strings.ReplaceAll(string(forged), `\u001b`, "\x1b")+"\n")
	for _, command := range []string{"log", "log " + event, "log --json", "stats", "stats --json"} {
		shown := b.OK(atTerminal(t, "", "NO_COLOR=1 gitlatch "+command+" 2>&1")).Stdout
		testbed.Contains(t, shown, "document.title", "2 damaged lines")
		if slices.ContainsFunc(strings.Split(shown, "\r\n"), func(line string) bool { return text.Escape(line) != line || strings.HasPrefix(line, "forged") }) {
			t.Errorf("%s printed %q", command, shown)
		}
	}
}

func TestLog_colourAndProgressOnlyOnATerminal(t *testing.T) {
	b := rejectingBed(t)
	b.Refused("git commit -n -m " + strings.Repeat("x", 300))
	shown := b.OK(atTerminal(t, "", "stty cols 150; gitlatch log --repo .")).Stdout
	testbed.Contains(t, shown, "\x1b[31mrefuse\x1b[0m", "xx…\r\n")
	const slowly = `for i in $(seq 9); do cat "$PREFIX"/var/log/gitlatch/*; sleep 0.2; done | gitlatch log -`
	testbed.Contains(t, b.OK(atTerminal(t, "", slowly)).Stdout, "\rgitlatch: read 0 of 0 MB", "\r\x1b[K")
	if piped := b.OK(slowly); strings.Contains(piped.Stdout, "\x1b") || piped.Stderr != "" || !strings.Contains(piped.Stdout, strings.Repeat("x", 300)) {
		t.Error(piped)
	}
}
