// Package stats counts the audit log: what fired, for whom, and what followed each refusal.
// Records may come in any order. Memory grows with the firings and the runs, not with the calls.
package stats

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
)

// Tally takes in records.
type Tally struct {
	filter        *read.Filter
	summary       Summary
	agents, repos map[string]*Group
	days          map[int64]*Group

	firings  []firing
	outcomes []outcome // of the firing with the same index
	acts     []*act
	actIndex map[actKey]uint32
	places   []*place
	placeOf  map[placeKey]*place
	runs     map[uint64]*run
	lastWork map[uint64]int64 // for each run, the time of the latest call that changed something

	grantedEvents map[uint64]bool
	grantedCalls  map[uint32][]int64
}

// firing holds no pointer, so the collector never reads the millions that there may be.
type firing struct {
	micros     int64
	id         uint64
	call, head uint32 // zero if unknown
	place, act uint32
}

type actKey struct {
	source, verdict, command, ruleList, observedList string
	inherited                                        bool // the runtime set what was stripped, not the agent
}

// act is what a firing says, apart from when and where.
type act struct {
	actKey
	rules, observed []string // the verdict is not the doing of the observed ones
}

type placeKey struct {
	host, agent, session, repo string
	uid                        int
}

// place is who made a call, and in which repository.
type place struct {
	placeKey
	index     uint32
	run       *run
	anonymous *run // the same agent's calls in the repository that name no session
}

// run is an agent's session or, without one, its calls in a repository.
type run struct {
	id     uint64
	open   []int // refusals that wait for what follows
	latest *run  // for a run without a session: the session that last fired in its repository
}

// NewTally returns a tally of the records that pass a filter.
func NewTally(filter *read.Filter) *Tally {
	return &Tally{
		filter: filter, agents: map[string]*Group{}, repos: map[string]*Group{}, days: map[int64]*Group{},
		actIndex: map[actKey]uint32{}, placeOf: map[placeKey]*place{}, runs: map[uint64]*run{}, lastWork: map[uint64]int64{},
		grantedEvents: map[uint64]bool{}, grantedCalls: map[uint32][]int64{},
	}
}

var seed = maphash.MakeSeed()

func hash(s string) uint64 { return maphash.String(seed, s) }

func shortHash(s string) uint32 {
	if s == "" {
		return 0
	}
	return max(1, uint32(hash(s)))
}

// Add takes in a record, and reports whether it counts.
func (t *Tally) Add(r *audit.Record) bool {
	if r.Agent == audit.Doctor {
		return false
	}
	micros := r.Time.UnixMicro()
	if r.Verdict == audit.Granted { // a person's, so a filter on the agent would hide it
		t.grantedEvents[hash(r.Parent)] = true
		if call := shortHash(r.Call); call != 0 {
			t.grantedCalls[call] = append(t.grantedCalls[call], micros)
		}
	}
	if !t.filter.Match(r) {
		return false
	}
	t.count(r)
	if r.Routine() {
		return true
	}
	key := placeKey{r.Host, r.Agent, r.Session, r.Repo, r.UID}
	if r.Verdict != audit.Refuse && r.Source != audit.SourceCLI {
		run := key.runID()
		t.lastWork[run] = max(t.lastWork[run], micros)
	}
	if r.Fired() {
		t.firings = append(t.firings, firing{micros, hash(r.ID), shortHash(r.Call), shortHash(r.Head), t.place(key).index, t.act(r)})
	}
	return true
}

func (t *Tally) count(r *audit.Record) {
	s := &t.summary
	if s.Events++; s.Events == 1 || r.Time.Before(s.First) {
		s.First = r.Time
	}
	if r.Time.After(s.Last) {
		s.Last = r.Time
	}
	switch {
	case r.Routine():
		s.ReadOnly++
	case r.Verdict == audit.Granted && r.Source == audit.SourceCLI: // the call that uses it is logged too
		s.Grants++
	}
	if r.SyslogError != "" {
		s.SyslogMissed++
	}
	t.agent(r.Agent).Events++
	t.day(r.Time.UnixMicro()).Events++
	if r.Repo != "" {
		named(t.repos, r.Repo).Events++
	}
}

func named(groups map[string]*Group, name string) *Group {
	group := groups[name]
	if group == nil {
		group = &Group{Name: strings.Clone(name)}
		groups[group.Name] = group
	}
	return group
}

func (t *Tally) agent(name string) *Group { return named(t.agents, cmp.Or(name, read.NoAgent)) }

func (t *Tally) day(micros int64) *Group {
	number := micros / (24 * time.Hour).Microseconds()
	group := t.days[number]
	if group == nil {
		group = &Group{Name: time.UnixMicro(micros).UTC().Format(time.DateOnly)}
		t.days[number] = group
	}
	return group
}

func (key placeKey) runID() uint64 {
	if key.session != "" {
		key.repo = ""
	}
	return maphash.Comparable(seed, key)
}

func (t *Tally) place(key placeKey) *place {
	if known := t.placeOf[key]; known != nil {
		return known
	}
	key = placeKey{strings.Clone(key.host), strings.Clone(key.agent), strings.Clone(key.session), strings.Clone(key.repo), key.uid}
	p := &place{key, uint32(len(t.places)), t.run(key), t.run(placeKey{key.host, key.agent, "", key.repo, key.uid})}
	t.placeOf[key], t.places = p, append(t.places, p)
	return p
}

func (t *Tally) run(key placeKey) *run {
	id := key.runID()
	if t.runs[id] == nil {
		t.runs[id] = &run{id: id}
	}
	return t.runs[id]
}

func (t *Tally) act(r *audit.Record) uint32 {
	// Gemini CLI turns hooks off through GIT_CONFIG_KEY_n in every shell that it starts.
	inherited := r.Agent == "gemini" && len(r.Stripped) > 0 &&
		!slices.ContainsFunc(r.Stripped, func(what string) bool { return !strings.Contains(what, "GIT_CONFIG_") })
	key := actKey{r.Source, r.Verdict, r.Command, strings.Join(r.Rules, "\x00"), strings.Join(r.Observed, "\x00"), inherited}
	index, known := t.actIndex[key]
	if !known {
		index = uint32(len(t.acts))
		a := &act{actKey: key}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(r.Rules))) {
			if slices.Contains(r.Observed, id) {
				a.observed = append(a.observed, id)
			} else {
				a.rules = append(a.rules, id)
			}
		}
		t.actIndex[key], t.acts = index, append(t.acts, a)
	}
	return index
}
