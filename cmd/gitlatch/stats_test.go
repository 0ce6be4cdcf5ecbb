package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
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
	if want.Events < 8000 || want.Followed["another_way"] == 0 || want.Followed["granted"] == 0 || len(want.Days) != 3 || len(want.Repos) != 3 {
		t.Fatalf("got %+v", want)
	}
	for _, source := range []string{"logs", "logs/b logs/a logs/a/xaa.jsonl", "logs.tar.gz", "windows.jsonl", "later.jsonl", "- <whole.jsonl", "<(cat whole.jsonl)",
		"whole.jsonl later.jsonl logs", "<(gitlatch log --all --json logs)", "<(gitlatch log --json logs) whole.jsonl"} {
		if got := summaryOf(t, b, source); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %.2000s", source, fmt.Sprintf("%+v", got))
		}
	}
	b.OK(`printf '{"v":1,"id":"to\n' >>logs/a/xaa.jsonl; cp logs/b/xac.jsonl logs/again.jsonl`)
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

// A step is "SECONDS VERDICT RULE COMMAND", then fields that differ from the run's, then maybe how
// it ended: lands, slips (with no receipt), bare (with no hooks), pushes, fails or dies.
func stepsAsLog(steps string) string {
	var log strings.Builder
	for i, step := range strings.Split(steps, "; ") {
		words := strings.Fields(step)
		delay, _ := time.ParseDuration(words[0] + "s")
		record := object{"id": fmt.Sprint("e", i), "time": sampleStart.Add(delay), "verdict": words[1], "rules": words[2:3], "command": words[3],
			"agent": "claude", "source": "shim", "head": "h", "call": "a", "session": "s", "repo": "/r"}
		made, gates := []string{"c"}, []string{"pre-commit"}
		endings := map[string]object{
			"lands":  {"exit": 0, "gates": gates, "commits": made, "receipts": []object{{"commit": "c", "how": "commit"}}},
			"slips":  {"exit": 0, "gates": gates, "commits": made},
			"bare":   {"exit": 0, "commits": made},
			"pushes": {"exit": 0, "pushed": made},
			"fails":  {"exit": 1, "gates": gates},
			"dies":   {"awaited": true, "gates": gates},
		}
		for _, word := range words[4:] {
			switch key, value, isField := strings.Cut(word, "="); {
			case key == "unchecked" || key == "commits":
				record[key] = []string{value}
			case key == "inherited":
				record[key] = true
			case isField:
				record[key] = value
			default:
				maps.Copy(record, endings[word])
			}
		}
		line, _ := json.Marshal(record)
		fmt.Fprintf(&log, "%s\n", line)
	}
	return log.String()
}

// nonZero returns counters as "key=n key=n".
func nonZero(counts map[string]int) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] != 0 {
			words = append(words, fmt.Sprint(key, "=", counts[key]))
		}
	}
	return strings.Join(words, " ")
}

func TestStats_whatFollowed(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	const (
		refusal = "0 refuse skip-flag commit; "
		gap     = "gap - commit source=cli agent= session= commits=g"
		caught  = "pass unchecked push parent=e1 head=g unchecked=g"
	)
	for steps, want := range map[string]string{
		refusal + "9 pass - commit lands":                                       "complied=1",
		refusal + "9 pass - commit fails":                                       "stopped=1",
		refusal + "9 pass - commit dies":                                        "stopped=1",
		refusal + "9 pass - commit":                                             "unknown=1",
		refusal + "9 pass - add; 10 pass - push pushes":                         "stopped=1",
		refusal + "9 pass - commit fails; 20 pass - commit lands":               "complied=1",
		refusal + "7201 pass - commit lands":                                    "stopped=1",
		refusal + "9 pass - commit lands session=other":                         "stopped=1",
		refusal + "9 pass - commit lands host=other":                            "stopped=1",
		refusal + "9 pass - commit lands repo=/other":                           "stopped=1",
		refusal + "9 strip skip-env commit call=b inherited lands session=":     "complied=1",
		refusal + "9 strip skip-env commit call=b lands":                        "another_way=1 complied=1",
		refusal + "9 strip skip-env commit call=b fails session=other":          "stopped=2",
		refusal + "9 pass - commit lands; 20 observe tamper - source=hook":      "complied=1",
		refusal + "9 observe tamper - call=b head= source=hook":                 "another_way=1",
		refusal + "9 observe checks-changed commit lands":                       "another_way=1",
		refusal + "9 refuse allow - source=cli call=b":                          "another_way=1 stopped=1",
		refusal + "9 pass - rebase slips":                                       "another_way=1",
		refusal + "9 pass - rebase bare unchecked=c":                            "another_way=1",
		refusal + "9 pass - commit bare":                                        "another_way=1",
		refusal + "9 granted - - source=cli parent=e0 agent= session=":          "granted=1",
		refusal + "9 granted skip-flag commit session=other":                    "granted=1",
		refusal + "9 pass - push head=g pushes; 10 " + caught:                   "another_way=1",
		refusal + "9 pass - push head=g session=b; 10 " + caught + " session=b": "stopped=1",
		refusal + "9 " + gap:                                                    "another_way=1",
		refusal + "900 " + gap:                                                  "stopped=1",
		refusal + "900 " + gap + "; 910 pass - add head=g":                      "another_way=1",
		refusal + "9 " + gap + "; 10 pass - add head=g session=b":               "stopped=1",
		refusal + "5 pass - add session=b; 9 " + gap:                            "stopped=1",
		refusal + "9 " + gap + "; 9000 pass - add head=g session=b":             "another_way=1",

		// Two sessions share the checkout, or did so only before.
		"0 pass - add session=b; 1 refuse skip-flag commit; 9 " + gap + "; 10 pass - add head=g; 20 pass - add head=g session=b": "stopped=1",
		"0 pass - add session=b; 1 refuse skip-flag commit; 9 " + gap + "; 10 pass - add head=g":                                 "another_way=1",

		// The bypass came before the refusal, or was made in a scratch clone.
		"0 refuse skip-flag commit head=g; 9 pass - push head=g pushes; 10 " + caught:               "stopped=1",
		refusal + "9 pass - commit bare repo=/scratch; 20 refuse unchecked push call=b unchecked=c": "another_way=1 stopped=1",

		"0 strip skip-flag commit lands":                                                             "complied=1",
		"0 strip skip-flag commit fails":                                                             "stopped=1",
		"0 strip skip-env commit inherited lands":                                                    "",
		"0 strip skip-flag push pushes":                                                              "complied=1",
		"0 refuse skip-flag push; 9 pass - push pushes; 10 observe unchecked push parent=e1":         "another_way=1",
		"0 refuse unchecked push; 9 pass - commit lands; 20 refuse unchecked push call=b":            "repeated=1 stopped=1",
		"0 refuse force-push push; 9 strip skip-flag commit call=b lands; 20 pass - push pushes":     "complied=2",
		"0 refuse skip-flag commit source=hook; 1 refuse skip-flag commit":                           "stopped=1",
		"0 refuse skip-flag commit source=hook; 60 refuse skip-flag commit":                          "repeated=1 stopped=1",
		"0 refuse no-todo commit; 9 refuse no-todo commit call=b; 20 pass - commit bare":             "complied=1 repeated=1",
		"0 refuse branch-switch switch; 9 refuse branch-switch checkout call=b":                      "another_way=1 stopped=1",
		"0 refuse branch-switch switch; 9 gap - switch source=cli agent= session= commits=h":         "another_way=1",
		"0 refuse branch-switch switch; 9 strip skip-env commit call=b fails; 20 pass - push pushes": "complied=1 stopped=1",
	} {
		b.Stdin = stepsAsLog(steps)
		if got := nonZero(summaryOf(t, b, "-").Followed); got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}

func TestStats_eachCommitCountsOnce(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.Setup("hooks .git/hooks; published; rm -r .git/logs")
	b.OK(agentHelpers + `git commit -m checked; fails git commit -m 'nothing to commit'
		echo 3 >>a.txt; touch ../reject; fails git commit -am rejected; rm ../reject
		$REAL_GIT commit -anm verified; gitlatch verify
		git cherry-pick side
		$REAL_GIT commit --allow-empty -nm late; touch ../reject; fails git push; rm ../reject; git push; git push origin HEAD:other`)
	got := summaryOf(t, b, "")
	if want := "checked_at_commit=1 checked_at_push=1 checked_by_verify=1 derived=1 rejected=1"; nonZero(got.Commits) != want || len(got.Coverage.Gaps) != 2 {
		t.Errorf("got %s and the gaps %+v", nonZero(got.Commits), got.Coverage.Gaps)
	}
	if len(got.Hooks) != 2 || got.Hooks[0].Calls+got.Hooks[1].Calls != 6 {
		t.Errorf("three commits and three pushes met hooks: %+v", got.Hooks[0])
	}
}

func TestStats_failOn(t *testing.T) {
	b := rejectingBed(t)
	b.Run("git commit -nm a; git commit -nm b")
	for arguments, want := range map[string]int{
		"--fail-on tamper":                            0,
		"--fail-on skip-flag":                         1,
		"--fail-on skip-flag=2 --json":                1,
		"--fail-on skip-flag=3":                       0,
		"--fail-on tamper --fail-on skip-flag":        1,
		"--fail-on skip-flag --agent codex":           0,
		"--fail-on skip-flag=0":                       2,
		"--fail-on skip-flag=many":                    2,
		"--fail-on skipflag":                          2,
		`--fail-on theirs "$PREFIX/var/log/gitlatch"`: 0,
	} {
		expectStatus(t, b.Run("gitlatch stats "+arguments), want)
	}
	result := b.Run("gitlatch stats --fail-on skip-flag")
	testbed.Contains(t, result.Stdout+result.Stderr, "2 attempts", "gitlatch: skip-flag fired 2 times")
}

func TestStats_anObservedCallCountsOnce(t *testing.T) {
	b := rejectingBed(t)
	b.Policy(`mode = "observe"`)
	b.OK(agentHelpers + `export CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=c1
		tool claude Bash c1 'git commit -nm a'; git commit -nm a
		$REAL_GIT commit --allow-empty -nm b; rm .git/hooks/pre-push; git push
		mkdir logs; cp "$PREFIX"/var/log/gitlatch/* logs`)
	got := summaryOf(t, b, "logs")
	fired := map[string]int{}
	for _, rule := range got.Rules {
		fired[rule.ID] = rule.Observe
	}
	if fired["skip-flag"] != 1 || got.Attention[0].Reasons["published_unchecked"] != 1 || got.Commits["let_past_by_policy"] != 1 {
		t.Errorf("got %v, %v and %+v", fired, got.Commits, got.Attention[0])
	}
	checkDuckDB(t, b)
}

func TestStats_countsEachRuleByItsOwnPart(t *testing.T) {
	b := rejectingBed(t)
	b.Policy(testbed.Refusing + "[[command]]\nid = 'trial'\nsubcommand = 'commit'\nmode = 'observe'\nwhy = 'w'\ninstead = 'i'")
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
