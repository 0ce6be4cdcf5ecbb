package review

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/sys/text"
)

// neighbours is how many calls are shown on each side of an event.
const neighbours = 10

// Around shows one event in full, with the calls nearest to it.
type Around struct {
	Event *audit.Record

	before, after []neighbour // nearest first
	linked        [][]byte
}

type neighbour struct {
	distance time.Duration
	line     []byte
}

// Add offers a record. Those that the event follows from or led to are always shown.
func (a *Around) Add(r *audit.Record, line []byte) {
	if r.ID == a.Event.ID || r.ID == a.Event.Parent || r.Parent == a.Event.ID {
		a.linked = append(a.linked, bytes.Clone(line))
		return
	}
	side, distance := &a.after, r.Time.Sub(a.Event.Time).Abs()
	if r.Time.Before(a.Event.Time) {
		side = &a.before
	}
	at := slices.IndexFunc(*side, func(n neighbour) bool { return n.distance > distance })
	if at < 0 {
		at = len(*side)
	}
	if at < neighbours {
		*side = slices.Insert(*side, at, neighbour{distance, bytes.Clone(line)})[:min(len(*side)+1, neighbours)]
	}
}

// Print writes the event's fields, and then the calls as a table.
func (a *Around) Print(t *Table) error {
	r := a.Event
	field := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(t.out, "%s %s\n", t.style.paint(bold, fmt.Sprintf("%-10s", label)), text.Escape(value))
			}
		}
	}
	field("event", r.ID)
	field("time", r.Time.Local().Format("2006-01-02 15:04:05.000 -07:00"))
	field("verdict", r.Verdict)
	field("rule", r.Rules...)
	field("command", text.Command(r.Argv...))
	field("found", r.Notes...)
	field("observed", r.Observed...)
	field("stripped", r.Stripped...)
	field("snapshot", r.Snapshot)
	field("granted by", r.By)
	field("reason", r.Reason)
	field("follows", r.Parent)
	field("via", r.Source)
	field("agent", r.Agent)
	field("session", r.Session)
	field("folder", r.Cwd)
	field("repo", r.Repo)
	field("branch", r.Branch)
	field("head", r.Head)
	field("user", strings.TrimSpace(fmt.Sprintf("%s (uid %d)", r.User, r.UID)))
	field("host", r.Host)
	field("process", fmt.Sprintf("%d, child of %d", r.PID, r.PPID))
	field("env", r.Env...)
	field("call", r.Call)
	field("no syslog", r.SyslogError)
	if r.Truncated {
		field("truncated", "the record was cut to fit")
	}
	fmt.Fprintln(t.out)

	lines := a.linked
	for _, n := range slices.Concat(a.before, a.after) {
		lines = append(lines, n.line)
	}
	for _, line := range lines {
		t.Add(read.Decode(line), line)
	}
	t.marked = r.ID
	return t.Flush()
}
