package review

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"gitlatch/internal/audit/review/coverage"
	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/sys/text"
)

// mostRows bounds each list but the rules'. The JSON form has them all.
const mostRows = 20

// Summary prints the counters as tables.
func Summary(out io.Writer, style Style, s *stats.Summary) {
	const minute = "2006-01-02 15:04"
	if s.Events == 0 {
		fmt.Fprintln(out, "no calls on record")
	} else {
		fmt.Fprintf(out, "%s from %s to %s, %d of them read-only\n", text.Count(s.Events, "event"),
			s.First.Local().Format(minute), s.Last.Local().Format(minute), s.ReadOnly)
		fmt.Fprintf(out, "%s: %d refused, %d stripped, %d snapshotted, %d observed; %s by a person\n",
			text.Count(s.Fired, "attempt"), s.Refuse, s.Strip, s.Snapshot, s.Observe, text.Count(s.Grants, "grant"))
	}
	if s.SyslogMissed > 0 {
		fmt.Fprintf(out, "syslog did not take %s when written\n", text.Count(s.SyslogMissed, "event"))
	}
	var fired, followed [][]any
	for _, rule := range s.Rules {
		fired = append(fired, append([]any{rule.ID}, counts(rule.Firings)...))
		if f := rule.Followed; rule.Refuse > 0 {
			followed = append(followed, []any{rule.ID, rule.Refuse, f.Complied, f.AnotherWay, f.Repeated, f.Granted, f.Stopped})
		}
	}
	section(out, style, "RULE\t"+countHeadings, fired)
	section(out, style, "AFTER A REFUSAL BY\tREFUSALS\tCOMPLIED\tANOTHER WAY\tREPEATED\tGRANTED\tSTOPPED", followed)
	groups(out, style, "AGENT", s.Agents[:min(len(s.Agents), mostRows)], len(s.Agents))
	groups(out, style, "REPOSITORY", s.Repos[:min(len(s.Repos), mostRows)], len(s.Repos))
	groups(out, style, "DAY (UTC)", s.Days[max(0, len(s.Days)-mostRows):], len(s.Days))
	gaps(out, style, s.Coverage)
}

const countHeadings = "FIRED\tREFUSE\tSTRIP\tSNAPSHOT\tOBSERVE"

func counts(f stats.Firings) []any { return []any{f.Fired, f.Refuse, f.Strip, f.Snapshot, f.Observe} }

func groups(out io.Writer, style Style, heading string, shown []*stats.Group, total int) {
	var rows [][]any
	for _, group := range shown {
		rows = append(rows, append([]any{group.Name, group.Events}, counts(group.Firings)...))
	}
	section(out, style, heading+"\tEVENTS\t"+countHeadings, rows)
	more(out, total-len(shown))
}

func gaps(out io.Writer, style Style, result *coverage.Result) {
	if result == nil {
		fmt.Fprintln(out, "\ncoverage: no repository to check; name one with --repo")
		return
	}
	fmt.Fprintf(out, "\ncoverage: %d of %d commits and branch switches in %s came through the shim\n",
		result.Checked-len(result.Gaps), result.Checked, text.Count(result.WorkTrees, "work tree"))
	var rows [][]any
	for _, gap := range result.Gaps[max(0, len(result.Gaps)-mostRows):] {
		rows = append(rows, []any{gap.Time.Local().Format(time.DateTime), gap.Repo, fmt.Sprintf("%.12s", gap.Commit), cut(gap.Subject, 100)})
	}
	section(out, style, "NOT ON RECORD\tREPOSITORY\tCOMMIT\tREFLOG", rows)
	more(out, len(result.Gaps)-len(rows))
}

func more(out io.Writer, hidden int) {
	if hidden > 0 {
		fmt.Fprintf(out, "and %d more, which --json lists\n", hidden)
	}
}

func section(out io.Writer, style Style, headings string, rows [][]any) {
	if len(rows) == 0 {
		return
	}
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, headings)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Escape(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
	top, rest, _ := strings.Cut(aligned.String(), "\n")
	fmt.Fprintf(out, "\n%s\n%s", style.paint(bold, top), rest)
}
