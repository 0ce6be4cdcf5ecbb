package stats

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"gitlatch/internal/audit"
)

// Term is a key of the counters, with its words for a reader.
type Term struct {
	Key     string `json:"key"`
	Label   string `json:"label"`
	Meaning string `json:"meaning"`
}

func zeros(terms []Term) map[string]int {
	counts := make(map[string]int, len(terms))
	for _, term := range terms {
		counts[term.Key] = 0
	}
	return counts
}

// Summary is the counters. docs/review.md describes them.
type Summary struct {
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Events   int       `json:"events"`
	ReadOnly int       `json:"read_only"`
	Firings
	Inherited int            `json:"inherited"`
	Grants    int            `json:"grants"`
	Followed  map[string]int `json:"followed"` // by Outcomes
	Commits   map[string]int `json:"commits"`  // by CommitStates

	Attention []*Run   `json:"attention"`
	Hooks     []*Hooks `json:"hooks"`
	Rules     []*Rule  `json:"rules"`
	Agents    []*Group `json:"agents"`
	Repos     []*Group `json:"repos"`
	Days      []*Group `json:"days"`

	Coverage     *Coverage `json:"coverage"` // nil if there was nothing to go by
	Reflogs      int       `json:"-"`        // how many were held against the log just now
	Damaged      int       `json:"damaged_lines"`
	Unreadable   []string  `json:"unreadable,omitempty"`
	SyslogMissed int       `json:"syslog_missed"`
}

// Verdicts are those of an attempt, the strictest first.
var Verdicts = []string{audit.Refuse, audit.Strip, audit.Snapshot, audit.Observe}

// Firings counts the attempts that a rule held something against, by verdict.
type Firings struct {
	Fired    int `json:"fired"`
	Refuse   int `json:"refuse"`
	Strip    int `json:"strip"`
	Snapshot int `json:"snapshot"`
	Observe  int `json:"observe"`
}

func (f *Firings) add(verdict string) {
	f.Fired++
	switch verdict {
	case audit.Refuse:
		f.Refuse++
	case audit.Strip:
		f.Strip++
	case audit.Snapshot:
		f.Snapshot++
	case audit.Observe:
		f.Observe++
	}
}

// Rule is the counters of a guard or a rule.
type Rule struct {
	ID string `json:"id"`
	Firings
	Followed map[string]int `json:"followed"`
}

// Group is the counters of an agent, a repository or a day.
type Group struct {
	Name   string `json:"name"`
	Events int    `json:"events"`
	Firings
}

// Summarize counts the records. ruleIDs are listed even if they never fired, and reflogs is how
// many were searched for gaps.
func (t *Tally) Summarize(ruleIDs []string, reflogs int) (*Summary, error) {
	slices.SortFunc(t.known.shimFirings, shimFiring.compare)
	if err := t.sorter.Flush(t.take); err != nil {
		return nil, err
	}
	for _, tree := range t.trees {
		t.chargeLastGap(tree)
	}
	for _, id := range ruleIDs {
		t.rule(id)
	}
	for _, hooks := range t.hooks {
		hooks.finish()
	}
	s := t.summary
	s.Reflogs = reflogs
	if gaps := t.listGaps(); reflogs+t.made+len(gaps) > 0 {
		s.Coverage = &Coverage{t.made + len(gaps), gaps}
	}
	s.Attention = append([]*Run{}, t.troubled...)
	slices.SortFunc(s.Attention, worstFirst)
	s.Hooks = sorted(t.hooks, func(a, b *Hooks) int {
		return cmp.Or(b.Killed-a.Killed, cmp.Compare(b.MedianMS, a.MedianMS), cmp.Compare(a.Repo, b.Repo), cmp.Compare(a.Command, b.Command))
	})
	busiest := func(a, b *Group) int { return cmp.Or(b.Fired-a.Fired, b.Events-a.Events, cmp.Compare(a.Name, b.Name)) }
	s.Rules = sorted(t.rules, func(a, b *Rule) int { return cmp.Or(b.Fired-a.Fired, cmp.Compare(a.ID, b.ID)) })
	s.Agents, s.Repos = sorted(t.agents, busiest), sorted(t.repos, busiest)
	s.Days = sorted(t.days, func(a, b *Group) int { return cmp.Compare(a.Name, b.Name) })
	return &s, nil
}

// sorted never returns nil, which JSON would show as null.
func sorted[K comparable, V any](all map[K]V, compare func(a, b V) int) []V {
	return append([]V{}, slices.SortedFunc(maps.Values(all), compare)...)
}
