package review

import (
	"cmp"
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
	linked        []*audit.Record
}

type neighbour struct {
	distance time.Duration
	record   *audit.Record
}

// Add offers a record. Those that the event follows from or led to are always shown.
func (a *Around) Add(r *audit.Record) {
	if r.ID == a.Event.ID || r.ID == a.Event.Parent || r.Parent == a.Event.ID {
		a.linked = append(a.linked, read.Keep(r))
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
		*side = slices.Insert(*side, at, neighbour{distance, read.Keep(r)})[:min(len(*side)+1, neighbours)]
	}
}

// Print writes the event's fields, and then the calls as a table.
func (a *Around) Print(t *Table) error {
	r := a.Event
	field := t.field
	field("event", r.ID)
	field("time", r.Time.Local().Format("2006-01-02 15:04:05.000 -07:00"))
	field("verdict", r.Verdict)
	field("rule", r.Rules...)
	field("command", text.Command(r.Argv...))
	field("git got", text.Command(r.Ran...))
	field("found", r.Notes...)
	field("observed", r.Observed...)
	field("stripped", r.Stripped...)
	if r.Inherited {
		field("inherited", "the caller typed none of these switches")
	}
	field("gates", strings.Join(r.Gates, ", "))
	field("outcome", Outcome(r))
	if r.Exit != nil {
		field("took", Duration(r.DurationMS))
	}
	field("made", r.Commits...)
	field("pushed", r.Pushed...)
	field("unchecked", r.Unchecked...)
	for _, receipt := range r.Receipts {
		field("receipt", fmt.Sprintf("%.12s %s", receipt.Commit, Receipt(receipt)))
	}
	field("snapshot", r.Snapshot)
	field("granted by", r.By)
	field("reason", r.Reason)
	field("follows", r.Parent)
	field("via", r.Source)
	field("agent", r.Agent)
	field("session", r.Session)
	field("folder", r.Cwd)
	field("repo", r.Repo)
	field("remote", r.Remote)
	field("branch", r.Branch)
	field("head", r.Head)
	field("user", strings.TrimSpace(fmt.Sprintf("%s (uid %d)", r.User, r.UID)))
	field("host", r.Host)
	field("process", fmt.Sprintf("%d, child of %d", r.PID, r.PPID))
	field("env", r.Env...)
	field("call", r.Call)
	field("version", r.Release)
	field("policy", r.Policy)
	field("no syslog", r.SyslogError)
	if r.Truncated {
		field("truncated", "the record was cut to fit")
	}
	fmt.Fprintln(t.out)

	for _, linked := range a.linked {
		t.Add(linked, nil)
	}
	for _, n := range slices.Concat(a.before, a.after) {
		t.Add(n.record, nil)
	}
	t.marked = r.ID
	return t.Flush()
}

// field prints a labelled line for each value that is not empty.
func (t *Table) field(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			fmt.Fprintf(t.out, "%s %s\n", t.style.paint(bold, fmt.Sprintf("%-10s", label)), text.Escape(value))
		}
	}
}

var receiptWords = map[string]string{
	audit.AtCommit: "checked at the commit",
	audit.AtPush:   "checked at the push",
	audit.ByVerify: "checked by gitlatch verify",
	audit.Derived:  "made by git from checked work",
	audit.Foreign:  "made by git from others' work",
	audit.ByPerson: "let past by a person",
	audit.ByPolicy: "let past by the policy",
}

// Receipt says in words how a commit was checked.
func Receipt(receipt audit.Receipt) string {
	words := cmp.Or(receiptWords[receipt.How], receipt.How)
	if len(receipt.Gates) > 0 {
		words += " (" + strings.Join(receipt.Gates, ", ") + ")"
	}
	return words
}
