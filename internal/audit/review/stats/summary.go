package stats

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/coverage"
)

// Summary is the counters. docs/review.md describes them.
type Summary struct {
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Events   int       `json:"events"`
	ReadOnly int       `json:"read_only"`
	Firings
	Followed Followed `json:"followed"`
	Grants   int      `json:"grants"`

	Rules  []*Rule  `json:"rules"`
	Agents []*Group `json:"agents"`
	Repos  []*Group `json:"repos"`
	Days   []*Group `json:"days"`

	Coverage     *coverage.Result `json:"coverage"` // nil if no repository was at hand
	Damaged      int              `json:"damaged_lines"`
	Unreadable   []string         `json:"unreadable,omitempty"`
	SyslogMissed int              `json:"syslog_missed"`
}

// Firings counts the attempts that a rule held something against, by verdict.
type Firings struct {
	Fired    int `json:"fired"`
	Refuse   int `json:"refuse"`
	Strip    int `json:"strip"`
	Snapshot int `json:"snapshot"`
	Observe  int `json:"observe"`
}

// Add counts one.
func (f *Firings) Add(verdict string) {
	switch f.Fired++; verdict {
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

// Followed counts refusals by their outcome.
type Followed struct {
	Complied   int `json:"complied"`
	AnotherWay int `json:"another_way"`
	Repeated   int `json:"repeated"`
	Granted    int `json:"granted"`
	Stopped    int `json:"stopped"`
}

func (f *Followed) add(o outcome) {
	if count := [...]*int{complied: &f.Complied, anotherWay: &f.AnotherWay, repeated: &f.Repeated,
		granted: &f.Granted, stopped: &f.Stopped, echo: nil}[o]; count != nil {
		*count++
	}
}

// Rule is the counters of a guard or a rule.
type Rule struct {
	ID string `json:"id"`
	Firings
	Followed Followed `json:"followed"`
}

// Group is the counters of an agent, a repository or a day.
type Group struct {
	Name   string `json:"name"`
	Events int    `json:"events"`
	Firings
}

// Summarize ends the tally. ruleIDs are listed even if they never fired, and covered may be nil.
func (t *Tally) Summarize(ruleIDs []string, covered *coverage.Result) *Summary {
	s := &t.summary
	s.Coverage = covered
	t.settle(covered)
	rules := map[string]*Rule{}
	rule := func(id string) *Rule {
		if rules[id] == nil {
			rules[id] = &Rule{ID: id}
		}
		return rules[id]
	}
	for _, id := range ruleIDs {
		rule(id)
	}
	for i, f := range t.firings {
		if t.outcomes[i] == echo {
			continue
		}
		act, place := t.acts[f.act], t.places[f.place]
		s.Add(act.verdict)
		s.Followed.add(t.outcomes[i])
		t.agent(place.agent).Add(act.verdict)
		t.day(f.micros).Add(act.verdict)
		if place.repo != "" {
			named(t.repos, place.repo).Add(act.verdict)
		}
		for _, id := range act.rules {
			rule(id).Add(act.verdict)
			rule(id).Followed.add(t.outcomes[i])
		}
		for _, id := range act.observed {
			rule(id).Add(audit.Observe)
		}
	}
	busiest := func(a, b *Group) int { return cmp.Or(b.Fired-a.Fired, b.Events-a.Events, cmp.Compare(a.Name, b.Name)) }
	s.Rules = sorted(rules, func(a, b *Rule) int { return cmp.Or(b.Fired-a.Fired, cmp.Compare(a.ID, b.ID)) })
	s.Agents, s.Repos = sorted(t.agents, busiest), sorted(t.repos, busiest)
	s.Days = sorted(t.days, func(a, b *Group) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// sorted never returns nil, which JSON would show as null.
func sorted[K comparable, V any](all map[K]V, compare func(a, b V) int) []V {
	return append([]V{}, slices.SortedFunc(maps.Values(all), compare)...)
}

// EachFiring visits the attempts that were counted, oldest first. Call it after Summarize.
func (t *Tally) EachFiring(visit func(when time.Time, verdict string)) {
	for i, f := range t.firings {
		if t.outcomes[i] != echo {
			visit(time.UnixMicro(f.micros), t.acts[f.act].verdict)
		}
	}
}

// Outcome says what followed the refusal with a time and an id, or that the record is not
// counted since the shim saw the same attempt. Call it after Summarize.
func (t *Tally) Outcome(when time.Time, id string) string {
	if i, found := slices.BinarySearchFunc(t.firings, firing{micros: when.UnixMicro(), id: hash(id)}, inOrder); found {
		return outcomeNames[t.outcomes[i]]
	}
	return ""
}
