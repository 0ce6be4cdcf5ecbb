package review

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/sys/text"
)

// mostRows bounds each list but the rules'. The JSON form has them all.
const mostRows = 20

// mostRuns bounds the runs that need a look.
const mostRuns = 10

// Summary prints the counters as tables.
func Summary(out io.Writer, style Style, s *stats.Summary) {
	headline(out, s)
	attention(out, style, s.Attention)

	var fired, followed, hooks [][]any
	outcomes := "WHAT FOLLOWED\tREFUSED OR STRIPPED"
	shown := slices.DeleteFunc(slices.Clone(stats.Outcomes), func(term stats.Term) bool { return term.Key == "unknown" && s.Followed[term.Key] == 0 })
	for _, outcome := range shown {
		outcomes += "\t" + strings.ToUpper(outcome.Label)
	}
	for _, rule := range s.Rules {
		fired = append(fired, append([]any{rule.ID}, counts(rule.Firings)...))
		if rule.Refuse+rule.Strip == 0 {
			continue
		}
		row := []any{rule.ID, rule.Refuse + rule.Strip}
		for _, outcome := range shown {
			row = append(row, rule.Followed[outcome.Key])
		}
		followed = append(followed, row)
	}
	section(out, style, "RULE\t"+countHeadings, fired)
	section(out, style, outcomes, followed)

	for _, h := range s.Hooks[:min(len(s.Hooks), mostRows)] {
		hooks = append(hooks, []any{h.Repo, h.Command, h.Calls, h.Killed, Duration(h.MedianMS), Duration(h.SlowestMS)})
	}
	section(out, style, "HOOKS IN\tAT\tCALLS\tKILLED\tMEDIAN\tSLOWEST", hooks)
	more(out, len(s.Hooks)-len(hooks))

	groups(out, style, "AGENT", s.Agents[:min(len(s.Agents), mostRows)], len(s.Agents))
	groups(out, style, "REPOSITORY", s.Repos[:min(len(s.Repos), mostRows)], len(s.Repos))
	groups(out, style, "DAY (UTC)", s.Days[max(0, len(s.Days)-mostRows):], len(s.Days))
	gaps(out, style, s)
}

const minute = "2006-01-02 15:04"

func headline(out io.Writer, s *stats.Summary) {
	if s.Events == 0 {
		fmt.Fprintln(out, "no calls on record")
		return
	}
	fmt.Fprintf(out, "%s from %s to %s, %d of them read-only\n", text.Count(s.Events, "event"),
		s.First.Local().Format(minute), s.Last.Local().Format(minute), s.ReadOnly)
	fmt.Fprintf(out, "%s: %d refused, %d stripped, %d snapshotted, %d observed; %s by a person\n",
		text.Count(s.Fired, "attempt"), s.Refuse, s.Strip, s.Snapshot, s.Observe, text.Count(s.Grants, "grant"))
	if s.Inherited > 0 {
		fmt.Fprintf(out, "%s only inherited a switch, which is no attempt\n", text.Count(s.Inherited, "call"))
	}
	var commits []string
	for _, state := range stats.CommitStates {
		if n := s.Commits[state.Key]; n > 0 {
			commits = append(commits, fmt.Sprint(n, " ", state.Label))
		}
	}
	fmt.Fprintln(out, "commits:", cmp.Or(strings.Join(commits, ", "), "none with an outcome on record"))
	if s.SyslogMissed > 0 {
		fmt.Fprintf(out, "syslog did not take %s when written\n", text.Count(s.SyslogMissed, "event"))
	}
}

func attention(out io.Writer, style Style, runs []*stats.Run) {
	var rows [][]any
	for _, run := range runs[:min(len(runs), mostRuns)] {
		who := strings.TrimSpace(cmp.Or(run.Agent, run.User, "a person") + " " + cut(run.Session, 13))
		if run.Outside {
			who = "outside the shim"
		}
		var reasons []string
		for _, reason := range stats.Reasons {
			if n := run.Reasons[reason.Key]; n > 0 {
				reasons = append(reasons, fmt.Sprintf("%s (%d)", reason.Label, n))
			}
		}
		rows = append(rows, []any{who, cmp.Or(strings.Join(run.Repos, ", "), "-"), run.Last.Local().Format(minute), run.Event, strings.Join(reasons, ", ")})
	}
	section(out, style, "NEEDS A LOOK\tIN\tUNTIL\tEVENT\tWHY", rows)
	more(out, len(runs)-len(rows))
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

func gaps(out io.Writer, style Style, s *stats.Summary) {
	if s.Coverage == nil {
		fmt.Fprintln(out, "\ncoverage: no repository to check; name one with --repo")
		return
	}
	basis := "the log alone, with no reflog at hand"
	if s.Reflogs > 0 {
		basis = "the log and " + text.Count(s.Reflogs, "reflog")
	}
	all := s.Coverage.Gaps
	fmt.Fprintf(out, "\ncoverage: %s through the shim, and %s, by %s\n",
		text.Count(s.Coverage.Checked-len(all), "commit"), text.Count(len(all), "gap"), basis)
	var rows [][]any
	for _, gap := range all[max(0, len(all)-mostRows):] {
		rows = append(rows, []any{gap.Time.Local().Format(time.DateTime), gap.Repo, fmt.Sprintf("%.12s", gap.Commit), cut(gap.Subject, 100)})
	}
	section(out, style, "OFF THE RECORD\tREPOSITORY\tCOMMIT\tWHAT", rows)
	more(out, len(all)-len(rows))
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
