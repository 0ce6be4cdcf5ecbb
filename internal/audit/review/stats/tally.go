// Package stats counts the audit log: what fired, what followed, how commits were checked, and
// which runs need a look. Records may come in any order: they are sorted, and then counted.
package stats

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
)

// Facts is what a record counts as.
type Facts struct {
	Run  *Run
	Repo string // the name of its group
	// Attempt is the verdict that it counts under, or "" if it is no attempt.
	Attempt string
	Fired   []Firing
	// Followed and Marks may change until Summarize returns.
	Followed string
	Marks    []string
	Commits  []Commit
	Timed    bool // it is among the calls of Summary.Hooks
	Echo     bool // the shim logged the same attempt, and that record counts

	counted bool // it passes the filter
}

// Firing is one rule's part in an attempt.
type Firing struct {
	Rule    *Rule
	Verdict string
}

// Tally takes in records.
type Tally struct {
	// Visit, if set, gets each record that counts, but the read-only calls only with All.
	Visit func(*audit.Record, *Facts)
	All   bool

	filter  *read.Filter
	sorter  read.Sorter
	known   foresight
	summary Summary
	made    int // commits

	rules         map[string]*Rule
	agents, repos map[string]*Group
	days          map[int64]*Group
	hooks         map[[2]string]*Hooks
	runs          map[runKey]*Run
	troubled      []*Run
	trees         map[treeKey]*tree
}

// NewTally returns a tally of the records that pass a filter. The others still say what followed.
func NewTally(filter *read.Filter) *Tally {
	return &Tally{
		filter: filter, known: newForesight(),
		summary: Summary{Followed: zeros(Outcomes), Commits: zeros(CommitStates)},
		rules:   map[string]*Rule{}, agents: map[string]*Group{}, repos: map[string]*Group{}, days: map[int64]*Group{},
		hooks: map[[2]string]*Hooks{}, runs: map[runKey]*Run{}, trees: map[treeKey]*tree{},
	}
}

// Add takes in a record, as a read.Visit.
func (t *Tally) Add(r *audit.Record, line []byte) {
	switch {
	case r.Agent == audit.Doctor:
	case r.Verdict == audit.Gap:
		t.known.addGap(read.Keep(r))
	case r.Routine() && !t.All:
		if t.filter.Match(r) {
			t.countEvent(r)
		}
	default:
		t.known.add(r, t.filter.Match(r))
		t.sorter.Add(r, line)
	}
}

// take counts a record. They come oldest first.
func (t *Tally) take(r *audit.Record, _ []byte) {
	echo := t.known.isEcho(r)
	f := &Facts{Run: t.runOf(r), Repo: t.known.repoName(r), Echo: echo, counted: t.filter.Match(r)}
	f.Run.open = slices.DeleteFunc(f.Run.open, func(o *refusal) bool { return r.Time.Sub(o.time) > episode })
	if !echo {
		t.findAttempt(r, f)
		t.findCommits(r, f)
		t.watchHead(r, f)
		t.follow(r, f)
	}
	if !f.counted {
		return
	}
	agent, day := t.countEvent(r)
	groups := []*Group{agent, day}
	if f.Repo != "" {
		groups = append(groups, group(t.repos, f.Repo))
		group(t.repos, f.Repo).Events++
	}
	if f.Attempt != "" {
		t.summary.add(f.Attempt)
		for _, g := range groups {
			g.add(f.Attempt)
		}
	}
	for _, firing := range f.Fired {
		firing.Rule.add(firing.Verdict)
	}
	for _, commit := range f.Commits {
		t.summary.Commits[commit.State]++
	}
	t.timeHooks(r, f)
	t.markEvent(r, f)
	if t.Visit != nil {
		t.Visit(r, f)
	}
}

func (t *Tally) countEvent(r *audit.Record) (agent, day *Group) {
	s := &t.summary
	s.Events++
	if s.Events == 1 || r.Time.Before(s.First) {
		s.First = r.Time
	}
	if r.Time.After(s.Last) {
		s.Last = r.Time
	}
	switch {
	case r.Routine():
		s.ReadOnly++
	case isGrant(r):
		s.Grants++
	case r.Inherited && r.Source == audit.SourceShim && r.Verdict != audit.Refuse:
		s.Inherited++
	}
	if r.SyslogError != "" {
		s.SyslogMissed++
	}
	agent, day = group(t.agents, cmp.Or(r.Agent, read.NoAgent)), t.day(r.Time)
	agent.Events++
	day.Events++
	return agent, day
}

// isGrant leaves out the call that uses a grant, which has the same verdict.
func isGrant(r *audit.Record) bool { return r.Verdict == audit.Granted && r.Source == audit.SourceCLI }

// switchGuards fire on a switch, which a call may inherit from its runtime.
var switchGuards = []string{config.SkipFlag, config.SkipConfig, config.SkipEnv, config.Unsigned}

// findAttempt gives each rule its own part in the verdict. The attempt counts under the strictest.
func (t *Tally) findAttempt(r *audit.Record, f *Facts) {
	if !r.Fired() {
		return
	}
	inherited := r.Inherited && r.Verdict != audit.Refuse
	if !inherited {
		f.Attempt = Verdicts[slices.Index(Verdicts, r.Verdict)] // not the record's string, which holds its whole line
	}
	for i, id := range r.Rules {
		verdict := Verdicts[slices.Index(Verdicts, r.Verdict)]
		switch {
		case slices.Contains(r.Rules[:i], id), inherited && slices.Contains(switchGuards, id):
			continue
		case id == config.Discard && r.Snapshot != "":
			verdict = audit.Snapshot
		case slices.Contains(r.Observed, id):
			verdict = audit.Observe
		}
		f.Fired = append(f.Fired, Firing{t.rule(id), verdict})
		if f.Attempt == "" || slices.Index(Verdicts, verdict) < slices.Index(Verdicts, f.Attempt) {
			f.Attempt = verdict
		}
	}
}

// has reports whether any of the rules fired.
func (f *Facts) has(ids ...string) bool {
	return slices.ContainsFunc(f.Fired, func(firing Firing) bool { return slices.Contains(ids, firing.Rule.ID) })
}

func (t *Tally) rule(id string) *Rule {
	if t.rules[id] == nil {
		id = strings.Clone(id)
		t.rules[id] = &Rule{ID: id, Followed: zeros(Outcomes)}
	}
	return t.rules[id]
}

func (t *Tally) day(when time.Time) *Group {
	number := when.Unix() / (24 * 60 * 60)
	if t.days[number] == nil {
		t.days[number] = &Group{Name: when.Format(time.DateOnly)}
	}
	return t.days[number]
}

func group(groups map[string]*Group, name string) *Group {
	found := groups[name]
	if found == nil {
		found = &Group{Name: strings.Clone(name)}
		groups[found.Name] = found
	}
	return found
}
