package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
)

// Story tells who made a commit, which gates passed it, and any exception.
type Story struct {
	// Commit is the beginning of an id.
	Commit string

	ids     []string        // the whole ids that begin so
	records []*audit.Record // those that name the commit
	related []*audit.Record
}

// Add keeps a record that names the commit.
func (s *Story) Add(r *audit.Record, _ []byte) {
	if r.Verdict == audit.Gap && r.Command != "commit" { // a switch to it
		return
	}
	named := slices.Concat(r.Commits, r.Pushed, r.Unchecked)
	for _, receipt := range r.Receipts {
		named = append(named, receipt.Commit)
	}
	named = slices.DeleteFunc(named, func(id string) bool { return !strings.HasPrefix(id, s.Commit) })
	if len(named) > 0 {
		s.ids = slices.Compact(slices.Sorted(slices.Values(append(s.ids, named...))))
		s.records = append(s.records, read.Keep(r))
	}
}

// IDs returns the commits that the records name. Only one makes a story.
func (s *Story) IDs() []string { return s.ids }

// leadUp is how long before a commit a try from the same parent is part of its story.
const leadUp = 2 * time.Hour

// AddRelated, on a second reading, keeps the calls that those records belong to, what fired
// inside them, their grants, and the tries that came before the commit.
func (s *Story) AddRelated(r *audit.Record, _ []byte) {
	if slices.ContainsFunc(s.records, func(known *audit.Record) bool { return known.ID == r.ID }) {
		return
	}
	if slices.ContainsFunc(s.records, func(known *audit.Record) bool {
		before := known.Time.Sub(r.Time)
		if known.Verdict == audit.Gap { // its time is cut to the second
			before += time.Second
		}
		samePlace := r.Host == known.Host && r.Repo == known.Repo && r.Head == known.Head
		try := len(known.Commits) > 0 && len(r.Commits) == 0 && (r.Command == "commit" || r.Verdict == audit.Granted)
		return areLinked(known, r) || try && samePlace && 0 <= before && before < leadUp
	}) {
		s.related = append(s.related, read.Keep(r))
	}
}

func areLinked(a, b *audit.Record) bool { return a.ID == b.Parent || b.ID == a.Parent }

// Print writes the story, and then its records as a table. In JSON there are only the records.
func (s *Story) Print(t *Table) error {
	all := slices.Concat(s.records, s.related)
	slices.SortStableFunc(all, func(a, b *audit.Record) int { return a.Time.Compare(b.Time) })
	for _, r := range all {
		t.Add(r, nil)
	}
	if !t.JSON {
		s.tell(t, all)
	}
	return t.Flush()
}

func (s *Story) tell(t *Table, all []*audit.Record) {
	id := s.ids[0]
	var made, checked, exceptions, pushed []string
	for _, r := range all {
		makes, held := slices.Contains(r.Commits, id), slices.Contains(r.Unchecked, id)
		at := slices.IndexFunc(r.Receipts, func(receipt audit.Receipt) bool { return receipt.Commit == id })
		when := r.Time.Local().Format(time.DateTime)
		switch {
		case makes && r.Verdict == audit.Gap:
			made = append(made, fmt.Sprintf("%s in %s, outside the shim", when, r.Repo))
			continue
		case makes:
			made = append(made, fmt.Sprintf("%s in %s, by %s", when, r.Repo, who(r)), Command(r))
		case slices.Contains(r.Pushed, id):
			pushed = append(pushed, fmt.Sprintf("%s, by %s", when, who(r)))
		}
		switch {
		case at >= 0:
			checked = append(checked, when+" "+Receipt(r.Receipts[at]))
		case held && r.Verdict == audit.Refuse:
			checked = append(checked, when+" refused: it had no receipt, and the hooks did not pass it")
		case held, makes && len(r.Gates) > 0:
			checked = append(checked, when+" not checked: it had no receipt")
		case makes:
			checked = append(checked, when+" the call had no hook to run")
		}
		if slices.ContainsFunc(s.records, func(known *audit.Record) bool { return known == r || areLinked(known, r) }) {
			exceptions = append(exceptions, exception(r))
		}
	}
	if len(made) == 0 {
		made = []string{"by no call on record"}
	}
	t.field("commit", id)
	t.field("made", made...)
	t.field("checks", checked...)
	t.field("exception", slices.Compact(exceptions)...)
	t.field("pushed", pushed...)
	fmt.Fprintln(t.out)
}

func who(r *audit.Record) string {
	user := cmp.Or(r.User, fmt.Sprint("uid ", r.UID)) + "@" + r.Host
	switch {
	case r.Agent == "":
		return user
	case r.Session == "":
		return r.Agent + " as " + user
	}
	return fmt.Sprintf("%s (session %s) as %s", r.Agent, r.Session, user)
}

// exception says what a call was allowed that the rules speak against, or nothing.
func exception(r *audit.Record) string {
	switch {
	case r.Verdict == audit.Granted:
		return strings.TrimSuffix(fmt.Sprintf("granted by %s: %s", r.By, r.Reason), ": ")
	case r.Verdict == audit.Observe:
		return "only observed: " + strings.Join(r.Rules, ", ")
	case len(r.Observed) > 0 && r.Verdict != audit.Refuse:
		return "only observed: " + strings.Join(r.Observed, ", ")
	}
	return ""
}
