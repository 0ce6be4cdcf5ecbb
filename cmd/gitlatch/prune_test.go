package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/dev/testbed"
)

// writeDay writes the file of some days ago: a refusal and a commit, then kilobytes of other records.
func writeDay(b *testbed.Bed, age int, filler audit.Record, kilobytes int) (name string) {
	day := time.Now().AddDate(0, 0, -age)
	suffix := string(rune('0' + age%10))
	line := recordLine("filler", day, filler)
	name = audit.FileName(day, os.Geteuid())
	b.Write("prefix/var/log/gitlatch/"+name, recordLine("refusal"+suffix, day, audit.Record{Verdict: "refuse"})+
		recordLine("commit"+suffix, day, audit.Record{Verdict: "pass", Command: "commit"})+strings.Repeat(line, kilobytes<<10/len(line)))
	return name
}

func TestPrune_dropsTheLeastTellingFirst(t *testing.T) {
	t.Parallel()
	polling := audit.Record{Verdict: "pass", Command: "status", ReadOnly: true}
	fetching := audit.Record{Verdict: "pass", Command: "fetch"}
	firing := audit.Record{Verdict: "observe"}
	type day struct {
		filler    audit.Record
		kilobytes int
	}
	const limit = "log.max_size_mb = 1"
	for name, c := range map[string]struct {
		policy string
		days   []day // the last is today
		want   string
	}{
		"within the limits":      {limit, []day{{polling, 300}, {polling, 300}}, "refusal1 commit1 filler refusal0 commit0 filler"},
		"no limits":              {"log = {max_size_mb = 0, max_age_days = 0}", []day{{polling, 2000}, {}}, "refusal1 commit1 filler refusal0 commit0"},
		"age":                    {"log.max_age_days = 1", []day{{}, {}, {}}, "refusal1 commit1 refusal0 commit0"},
		"oldest polling only":    {limit, []day{{polling, 700}, {polling, 700}, {}}, "refusal2 commit2 refusal1 commit1 filler refusal0 commit0"},
		"polling before fetches": {limit, []day{{fetching, 700}, {polling, 700}, {}}, "refusal2 commit2 filler refusal1 commit1 refusal0 commit0"},
		"fetches before days":    {limit, []day{{firing, 700}, {fetching, 700}, {}}, "refusal2 commit2 filler refusal1 commit1 refusal0 commit0"},
		"whole days last":        {limit, []day{{firing, 700}, {firing, 700}, {}}, "refusal1 commit1 filler refusal0 commit0"},
		"a flood today":          {limit, []day{{firing, 700}, {polling, 3000}}, "refusal1 commit1 filler refusal0 commit0 filler"},
	} {
		b := testbed.New(t)
		b.Policy(c.policy)
		for i, day := range c.days {
			writeDay(b, len(c.days)-1-i, day.filler, day.kilobytes)
		}
		left := b.OK(`gitlatch prune >/dev/null; cd "$PREFIX/var/log/gitlatch"; test "$(ls -A)" = "$(ls)"
			grep -hv '"prune"' * | cut -d'"' -f6 | uniq | xargs`).Stdout
		if left != c.want+"\n" {
			t.Errorf("%s left %s", name, left)
		}
	}
}

func TestPrune_startsWithTheDayAndLeavesGitAlone(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	expired := writeDay(b, 91, audit.Record{}, 0)
	// This prune cannot go on until git has ended, and its pipes too.
	b.Write("held", "#!/bin/sh\nread -r _ <"+b.Root+"/go\nexec "+b.Prefix+`/bin/real "$@"`)
	b.Write("repo/.git/hooks/pre-commit", "#!/bin/sh\n"+`grep -l "^PPid:.$PPID$" /proc/[0-9]*/status 2>/dev/null | wc -l`)
	result := b.OK(`mkfifo ../go; chmod +x ../held .git/hooks/pre-commit; mv "$PREFIX"/bin/{gitlatch,real}; mv ../held "$PREFIX/bin/gitlatch"
		git commit -qm x 2>&1 7>&1 | cat
		echo >../go; until grep -q '"prune"' "$PREFIX"/var/log/gitlatch/*; do sleep 0.05; done`)
	if result.Stdout != "1\n" {
		t.Errorf("git should have the hook as its only child:\n%s", result)
	}
	if records := b.Records(); len(records) != 3 || !strings.HasPrefix(records[2].Notes[0], expired+": removed: past the age limit") {
		t.Errorf("got %+v", records)
	}
}
