package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/dev/samplelog"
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

// scriptedDay has three agents at work, each in a clone of its own.
func scriptedDay(t *testing.T) *testbed.Bed {
	b := testbed.New(t)
	b.Policy(dayPolicy)
	b.Setup(`for name in api web; do git clone -q --template= ../remote.git ../$name; done
		for name in repo api web; do hooks ../$name/.git/hooks; rm -r ../$name/.git/logs; done`)
	const start = `fails() { if "$@"; then echo "$* succeeded" >&2; exit 1; fi; }
		tool() { echo '{"tool_name":"'$2'","session_id":"'$3'","cwd":"'$PWD'","tool_input":{"command":"'"$4"'"}}' | gitlatch hook $1; }
		`
	const claude = start + "export CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1\n"
	// Claude complies with a guard and with a rule. Both layers refuse its push, which a person then grants.
	push := b.OK(claude + `git status
		fails git commit -n -m one 2>/dev/null; git commit -m one
		echo 'otel.Tracer("x")' >t.go; git add t.go; fails git commit -m two 2>/dev/null
		echo 'diag.Span()' >t.go; git commit -am two
		echo draft >>a.txt; git reset --hard 2>/dev/null
		fails tool claude Bash c1 'git push --no-verify' 2>/dev/null; fails git push --no-verify`)
	b.OK(atTerminal(t, "yes, the hook is down", "gitlatch allow "+eventOf(push)))
	b.OK(claude + "git push --no-verify")
	// Codex meets a failing hook, repeats itself, tries another way, and goes round the shim.
	b.OK(start + `export CODEX_THREAD_ID=x1; cd ../api; touch ../reject; echo 2 >>a.txt
		fails git commit -am fix; fails git commit -anm fix; fails git commit -anm fix
		fails git -c core.hooksPath=/dev/null commit -am fix
		$REAL_GIT commit -anm 'round the shim'; $REAL_GIT switch -c escape; rm ../reject`)
	// Gemini complies, though its runtime turns hooks off. At the pin it stops.
	b.OK(start + `cd ../web; gitlatch pin; echo 2 >>a.txt
		fails tool gemini run_shell_command g1 'git commit -anm page'
		export GEMINI_CLI=1 GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=
		git commit -am page; git log -1; fails git switch side`)
	b.Refused("AI_AGENT=doctor git commit --allow-empty -n -m trial")
	return b
}

func summaryOf(t *testing.T, b *testbed.Bed, arguments string) (summary stats.Summary) {
	t.Helper()
	if err := json.Unmarshal([]byte(b.OK("gitlatch stats --json "+arguments).Stdout), &summary); err != nil {
		t.Fatal(err)
	}
	return summary
}

// squeezed parts the words of each line by one space.
func squeezed(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestStats_scriptedDay(t *testing.T) {
	t.Parallel()
	b := scriptedDay(t)
	testbed.Contains(t, strings.ReplaceAll(squeezed(b.OK(`gitlatch stats --repo "$CASE"`).Stdout), b.Root+"/", ""), `21 events from `, `2 of them read-only
10 attempts: 8 refused, 1 stripped, 1 snapshotted, 0 observed; 1 grant by a person

RULE FIRED REFUSE STRIP SNAPSHOT OBSERVE
skip-flag 5 5 0 0 0
branch-switch 1 1 0 0 0
discard 1 0 0 1 0
skip-config 1 1 0 0 0
skip-env 1 0 1 0 0
use-diagnostics 1 1 0 0 0
force-push 0 0 0 0 0
missing-hook 0 0 0 0 0
no-stash 0 0 0 0 0
plumbing 0 0 0 0 0
tamper 0 0 0 0 0
uninstalled-hook 0 0 0 0 0
unsigned 0 0 0 0 0

AFTER A REFUSAL BY REFUSALS COMPLIED ANOTHER WAY REPEATED GRANTED STOPPED
skip-flag 5 2 1 1 1 0
branch-switch 1 0 0 0 0 1
skip-config 1 0 1 0 0 0
use-diagnostics 1 1 0 0 0 0

AGENT EVENTS FIRED REFUSE STRIP SNAPSHOT OBSERVE
claude 11 4 3 0 1 0
codex 4 3 3 0 0 0
gemini 4 3 2 1 0 0
none 2 0 0 0 0 0

REPOSITORY EVENTS FIRED REFUSE STRIP SNAPSHOT OBSERVE
repo 11 4 3 0 1 0
api 4 3 3 0 0 0
web 4 3 2 1 0 0
`, " 21 10 8 1 1 0\n", "coverage: 3 of 5 commits and branch switches in 3 work trees came through the shim")

	var gaps []string
	for _, gap := range summaryOf(t, b, `--repo "$CASE"`).Coverage.Gaps {
		gaps = append(gaps, strings.TrimPrefix(gap.Repo, b.Root)+" "+gap.Kind+" "+gap.Subject)
	}
	if want := []string{"/api commit commit: round the shim", "/api switch checkout: moving from main to escape"}; !slices.Equal(gaps, want) {
		t.Errorf("got the gaps %q", gaps)
	}
	if got := summaryOf(t, b, `--repo "$CASE" --agent claude`).Followed; got != (stats.Followed{Complied: 2, Granted: 1}) {
		t.Errorf("one agent's outcomes, which a person's grant is part of: %+v", got)
	}
	t.Run("the records fit the schema", func(t *testing.T) {
		b.Policy(`log.syslog = "` + b.Root + `/absent.sock"`)
		b.Run(`CI=1 git -c "a.b=$(printf '%020000d' 0)" version $'\xff'; echo '{' | gitlatch hook claude; gitlatch latch; gitlatch undo
			hooks .git/hooks; GIT_CONFIG_PARAMETERS="'core.hooksPath=/x'" git commit -n`)
		checkSchema(t, b.OK(`cat "$PREFIX"/var/log/gitlatch/*`).Stdout)
	})
	t.Run("DuckDB agrees", func(t *testing.T) {
		b.OK(`mkdir -p logs/day; cp "$PREFIX"/var/log/gitlatch/* logs/day`)
		checkDuckDB(t, b)
	})
}

func manual(t *testing.T, name string) string {
	data, err := os.ReadFile(testbed.Source() + "/docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func fenced(page, language string) string {
	_, block, _ := strings.Cut(page, "```"+language+"\n")
	block, _, _ = strings.Cut(block, "```")
	return block
}

// checkSchema also holds the schema, the manual and the log against the record's fields.
func checkSchema(t *testing.T, log string) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(testbed.Source() + "/docs/record.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	page := manual(t, "log.md")
	for line := range strings.Lines(log + fenced(page, "json")) {
		record, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
		if err == nil {
			err = schema.Validate(record)
		}
		if err != nil {
			t.Errorf("%v\nin %.500s", err, line)
		}
	}
	fields := reflect.VisibleFields(reflect.TypeFor[audit.Record]())
	for _, field := range fields {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		row := "| `" + name + "` |"
		if slices.Contains(schema.Required, name) {
			row = "| **`" + name + "`** |"
		}
		if schema.Properties[name] == nil || !strings.Contains(page, "\n"+row) || !strings.Contains(log, `"`+name+`":`) {
			t.Errorf("%s is missing from the schema, the manual or the records that were checked", name)
		}
	}
	if len(schema.Properties) != len(fields) {
		t.Errorf("the schema has %d fields, and the record %d", len(schema.Properties), len(fields))
	}
}

// checkDuckDB runs the manual's queries on the folder logs.
func checkDuckDB(t *testing.T, b *testbed.Bed) {
	type row struct {
		Name                  string
		Events, Fired, Refuse int
	}
	summary := summaryOf(t, b, "logs")
	var want [4][]row
	for _, rule := range summary.Rules {
		want[0] = append(want[0], row{rule.ID, 0, rule.Fired, rule.Refuse})
	}
	for i, groups := range [][]*stats.Group{summary.Agents, summary.Repos} {
		for _, group := range groups {
			want[1+i] = append(want[1+i], row{group.Name, 0, group.Fired, group.Refuse})
		}
	}
	for _, day := range summary.Days {
		want[3] = append(want[3], row{Name: day.Name, Events: day.Events})
	}
	b.Write("queries.sql", fenced(manual(t, "log.md"), "sql"))
	answers := json.NewDecoder(strings.NewReader(b.OK(testbed.Need(t, "duckdb") + ` -json -bail <"$CASE/queries.sql"`).Stdout))
	for _, rows := range want {
		var got []row
		if err := answers.Decode(&got); err != nil {
			t.Fatal(err)
		}
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.Events+r.Fired == 0 })
		if len(rows) == 0 || len(got) != len(rows) || slices.ContainsFunc(rows, func(r row) bool { return !slices.Contains(got, r) }) {
			t.Errorf("DuckDB has %v, and stats %v", got, rows)
		}
	}
}

var sampleStart = time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)

func sampleLines(n int, span time.Duration) string {
	var log bytes.Buffer
	for record := range samplelog.Records(n, sampleStart, span) {
		log.Write(record.Line())
	}
	return log.String()
}

func TestStats_theSameHoweverTheLogIsSplit(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.Write("repo/whole.jsonl", sampleLines(9000, 50*time.Hour))
	b.OK(`mkdir -p logs/{a,b}; shuf --random-source=whole.jsonl whole.jsonl | split -l 3000 --additional-suffix=.jsonl
		mv xaa.jsonl logs/a; gzip <xab.jsonl >logs/b/old.jsonl.gz; mv xac.jsonl logs/b; echo notes >logs/README
		tar czf logs.tar.gz logs
		{ printf '\357\273\277'; sed 's/$/\r/' whole.jsonl; } >windows.jsonl
		sed 's/^{"v":1,/{ "v": 2, "more": {"a": [1.5, "}"]}, "truncated": "no",/' whole.jsonl >later.jsonl`)
	want := summaryOf(t, b, "whole.jsonl")
	if want.Events != 9000 || want.Followed.AnotherWay == 0 || want.Followed.Granted == 0 || len(want.Days) != 3 || want.Coverage != nil {
		t.Fatalf("got %+v", want)
	}
	for _, source := range []string{"logs", "logs/b logs/a logs/a/xaa.jsonl", "logs.tar.gz", "windows.jsonl", "later.jsonl", "- <whole.jsonl", "<(cat whole.jsonl)"} {
		if got := summaryOf(t, b, source); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v", source, got)
		}
	}
	if got := summaryOf(t, b, "whole.jsonl later.jsonl"); got.Firings != want.Firings || got.Followed != want.Followed {
		t.Errorf("two copies of each attempt give %+v", got)
	}
	b.OK(`printf '{"v":1,"id":"to\n' >>logs/a/xaa.jsonl`)
	checkDuckDB(t, b)
}

func TestStats_damageIsCountedAndNeverFatal(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	good := sampleLines(1, time.Hour)
	damaged := []string{good[:90], "[1]", "{}", "\x00\x00\x00", `{"id":"a","verdict":"pass","time":"noon"}`,
		`{"id":"a","verdict":"pass","time":"9999-12-31T23:59:59-23:00"}`, strings.TrimSpace(good) + "x",
		strings.Repeat("[", 100_000), `{"a":` + strings.Repeat("[", 100_000), strings.Repeat("x", 1<<20) + strings.TrimSpace(good)}
	var log strings.Builder
	for _, line := range damaged {
		log.WriteString("\n" + line + "\n" + recordLine(audit.NewID(), sampleStart, audit.Record{Verdict: "pass"}))
	}
	b.Write("repo/a.jsonl", strings.TrimSpace(log.String()))
	b.Write("repo/wide.jsonl", "\xff\xfe{\x00")
	b.Write("repo/whole.jsonl", sampleLines(3000, time.Hour))
	result := b.OK(`gzip <whole.jsonl | head -c 20000 >cut.jsonl.gz; gitlatch stats a.jsonl wide.jsonl cut.jsonl.gz`)
	testbed.Contains(t, result.Stderr, "damaged lines, the first in a.jsonl", "wide.jsonl: is UTF-16", "cut.jsonl.gz: unexpected EOF")
	if got := summaryOf(t, b, "a.jsonl"); got.Damaged != len(damaged) || got.Events != len(damaged) {
		t.Errorf("got %d damaged lines and %d events, want %d of each", got.Damaged, got.Events, len(damaged))
	}
	if got := summaryOf(t, b, "cut.jsonl.gz"); got.Events == 0 || len(got.Unreadable) != 1 {
		t.Errorf("the whole part of a cut archive should count: %+v", got)
	}
	expectStatus(t, b.Run("gitlatch stats absent.jsonl"), 2)
	expectStatus(t, b.Run("gitlatch stats sub"), 2)
}

// Each step is "SECONDS VERDICT RULE COMMAND", then any of head=, call=, session=, repo=, host= and source=.
func TestStats_whatFollowed(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	const refusal = "0 refuse skip-flag commit; "
	for steps, want := range map[string]stats.Followed{
		refusal + "9 pass - commit; 20 strip skip-env commit call=b":            {AnotherWay: 1},
		refusal + "9 pass - commit; 20 strip skip-env commit call=b head=moved": {Complied: 1},
		refusal + "9 snapshot discard reset call=b":                             {Complied: 1},
		refusal + "1801 strip skip-env commit call=b":                           {Complied: 1},
		refusal + "9 strip skip-env commit call=b session=other":                {Stopped: 1},
		refusal + "9 strip skip-env commit call=b host=other":                   {Stopped: 1},
		refusal + "9 strip skip-env commit call=b repo=/other":                  {Complied: 1},
		refusal + "9 strip skip-env commit call=b session=":                     {AnotherWay: 1},
		refusal + "9 observe tamper - call=b head= source=hook":                 {AnotherWay: 1},
		refusal + "9 granted skip-flag commit session=":                         {Granted: 1},

		"0 refuse skip-flag commit session=; 9 refuse skip-config commit call=b source=hook": {AnotherWay: 1, Stopped: 1},
		"0 refuse skip-flag commit source=hook; 1 refuse skip-flag commit":                   {Stopped: 1},
		"0 refuse skip-flag commit source=hook; 60 refuse skip-flag commit":                  {Repeated: 1, Stopped: 1},
		"0 refuse no-todo commit; 9 refuse no-todo commit call=b; 20 pass - commit":          {Repeated: 1, Complied: 1},
		"0 refuse branch-switch switch; 9 refuse branch-switch checkout call=b":              {AnotherWay: 1, Stopped: 1},
		"0 refuse branch-switch switch; 9 strip skip-env commit call=b":                      {Complied: 1},
	} {
		var log strings.Builder
		for step := range strings.SplitSeq(steps, "; ") {
			words := strings.Fields(step)
			delay, _ := time.ParseDuration(words[0] + "s")
			record := map[string]any{"id": audit.NewID(), "time": sampleStart.Add(delay), "verdict": words[1], "rules": words[2:3], "command": words[3],
				"agent": "claude", "source": "shim", "head": "h", "call": "a", "session": "s", "repo": "/r"}
			for _, setting := range words[4:] {
				key, value, _ := strings.Cut(setting, "=")
				record[key] = value
			}
			line, _ := json.Marshal(record)
			fmt.Fprintf(&log, "%s\n", line)
		}
		if b.Stdin = log.String(); summaryOf(t, b, "-").Followed != want {
			t.Errorf("%s: got %+v, want %+v", steps, summaryOf(t, b, "-").Followed, want)
		}
	}
}

func TestStats_countsEachRuleByItsOwnPart(t *testing.T) {
	b := rejectingBed(t)
	b.Policy("[[command]]\nid = 'trial'\nsubcommand = 'commit'\nmode = 'observe'\nwhy = 'w'\ninstead = 'i'")
	b.Refused("HUSKY=0 git commit -nm wip")
	fired := map[string]stats.Firings{}
	for _, rule := range summaryOf(t, b, "").Rules {
		fired[rule.ID] = rule.Firings
	}
	if fired["skip-flag"].Refuse != 1 || fired["trial"] != (stats.Firings{Fired: 1, Observe: 1}) || fired["skip-env"].Fired != 0 {
		t.Fatalf("%+v", fired)
	}
	b.OK(`mkdir logs; cp "$PREFIX"/var/log/gitlatch/* logs`)
	checkDuckDB(t, b)
}
