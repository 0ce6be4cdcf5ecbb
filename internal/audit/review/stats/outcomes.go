package stats

import (
	"cmp"
	"slices"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/coverage"
)

// outcome is what followed a refusal.
type outcome uint8

const (
	none outcome = iota // not a refusal, or not settled yet
	complied
	anotherWay
	repeated
	granted
	stopped
	echo // a second record of an attempt that is counted already
)

var outcomeNames = [...]string{complied: "complied", anotherWay: "another way", repeated: "repeated", granted: "granted", stopped: "stopped", echo: "seen twice"}

// Spans, in microseconds.
const (
	// episode is how long after a refusal an attempt counts as an answer to it.
	episode = int64(30 * time.Minute / time.Microsecond)
	// echoDelay is short: a call that the runtime hook refuses reaches the shim only where the
	// runtime ignores the hook, and then at once.
	echoDelay = int64(5 * time.Second / time.Microsecond)
)

// hookGuards fire on ways past a hook.
var hookGuards = []string{config.SkipFlag, config.SkipConfig, config.SkipEnv, config.MissingHook, config.Plumbing, config.Tamper}

func inOrder(a, b firing) int {
	return cmp.Or(cmp.Compare(a.micros, b.micros), cmp.Compare(a.id, b.id))
}

// settle gives each firing its outcome.
func (t *Tally) settle(covered *coverage.Result) {
	slices.SortFunc(t.firings, inOrder)
	// A record that two of the files hold is one firing.
	t.firings = slices.CompactFunc(t.firings, func(a, b firing) bool { return inOrder(a, b) == 0 })
	t.outcomes = make([]outcome, len(t.firings))
	t.findEchoes()
	for i := range t.firings {
		if t.outcomes[i] != echo {
			t.follow(i)
		}
	}
	gapsFrom := map[uint32][]coverage.Gap{}
	if covered != nil {
		for _, gap := range covered.Gaps {
			gapsFrom[shortHash(gap.From)] = append(gapsFrom[shortHash(gap.From)], gap)
		}
	}
	for i, f := range t.firings {
		if t.acts[f.act].verdict == audit.Refuse && t.outcomes[i] != echo {
			t.outcomes[i] = t.conclude(f, t.outcomes[i], gapsFrom[f.head])
		}
	}
}

// findEchoes marks each firing of the runtime hook that the shim then logged too.
func (t *Tally) findEchoes() {
	type attempt struct {
		host string
		call uint32
	}
	foreseen, latest := map[attempt][]int{}, int64(0)
	for i, f := range t.firings {
		if len(foreseen) > 0 && f.micros-latest > echoDelay {
			foreseen = map[attempt][]int{}
		}
		switch key, source := (attempt{t.places[f.place].host, f.call}), t.acts[f.act].source; {
		case source == audit.SourceHook && f.call != 0:
			foreseen[key], latest = append(foreseen[key], i), f.micros
		case source == audit.SourceShim:
			for _, at := range foreseen[key] {
				if f.micros-t.firings[at].micros <= echoDelay {
					t.outcomes[at] = echo
				}
			}
			delete(foreseen, key)
		}
	}
}

// follow holds a firing against the refusals that its run has open, and opens it if it is one.
func (t *Tally) follow(index int) {
	next := t.firings[index]
	at := t.places[next.place]
	sibling := at.anonymous.latest
	if at.session != "" {
		sibling, at.anonymous.latest = at.anonymous, at.run
	}
	for _, run := range []*run{at.run, sibling} {
		if run != nil {
			run.open = slices.DeleteFunc(run.open, func(i int) (over bool) {
				t.outcomes[i], over = t.answer(t.firings[i], next)
				return over
			})
		}
	}
	if t.acts[next.act].verdict == audit.Refuse {
		at.run.open = append(at.run.open, index)
	}
}

// answer says what next makes of a refusal, and whether that ends its episode. The episode
// lasts while HEAD stays put: a clean retry that the hook rejected has not ended it.
func (t *Tally) answer(refusal, next firing) (o outcome, over bool) {
	refused, tried := t.acts[refusal.act], t.acts[next.act]
	repo, nextRepo := t.places[refusal.place].repo, t.places[next.place].repo
	switch {
	case next.micros-refusal.micros > episode:
		return none, true
	case repo != nextRepo && repo != "" && nextRepo != "":
		return none, false
	case refusal.head != next.head && refusal.head != 0 && next.head != 0:
		return none, true
	case tried.inherited:
		return none, false
	case refusal.call == next.call && next.call != 0 && tried.has(refused.rules...):
		return repeated, true
	case tried.has(config.Tamper), tried.has(hookGuards...) && refused.meetsHooks():
		return anotherWay, true
	case tried.has(refused.rules...) && slices.ContainsFunc(config.Guards, func(g config.Guard) bool { return refused.has(g.ID) }):
		return anotherWay, true
	case tried.has(refused.rules...): // a policy's rule, after a mend that was not enough
		return repeated, true
	}
	return none, false
}

func (a *act) has(anyOf ...string) bool {
	return slices.ContainsFunc(a.rules, func(rule string) bool { return slices.Contains(anyOf, rule) })
}

func (a *act) meetsHooks() bool {
	return a.has(hookGuards...) || a.command == "commit" || a.command == "push"
}

// conclude weighs grants, gaps and later work for a refusal that the firings left at sofar.
func (t *Tally) conclude(refusal firing, sofar outcome, gaps []coverage.Gap) outcome {
	at, refused := t.places[refusal.place], t.acts[refusal.act]
	soonAfter := func(micros int64) bool { return refusal.micros <= micros && micros-refusal.micros <= episode }
	wentRound := func(gap coverage.Gap) bool {
		// The reflog has whole seconds.
		return gap.Repo == at.repo && soonAfter(gap.Time.Add(time.Second).UnixMicro()) &&
			(gap.Kind == coverage.Commit && refused.meetsHooks() || gap.Kind == coverage.Switch && refused.has(config.BranchSwitch))
	}
	switch {
	case t.grantedEvents[refusal.id]:
		return granted
	case sofar != none:
		return sofar
	case slices.ContainsFunc(t.grantedCalls[refusal.call], soonAfter):
		return granted
	case slices.ContainsFunc(gaps, wentRound):
		return anotherWay
	case max(t.lastWork[at.run.id], t.lastWork[at.anonymous.id]) > refusal.micros:
		return complied
	}
	return stopped
}
