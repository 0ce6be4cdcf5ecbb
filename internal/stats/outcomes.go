package stats

import (
	"cmp"
	"slices"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/coverage"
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
	// A call that the runtime hook lets by may wait for a person's approval before the shim sees it.
	// One that it refuses reaches the shim only where the runtime ignores the hook, and then at once.
	echoOfPass    = int64(10 * time.Minute / time.Microsecond)
	echoOfRefusal = int64(5 * time.Second / time.Microsecond)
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
	type thread struct {
		run     *run
		command string
	}
	previous := map[thread]int{}
	for i, shim := range t.firings {
		key := thread{t.places[shim.place].anonymous, t.acts[shim.act].command}
		if at, found := previous[key]; found && t.sameAttempt(t.firings[at], shim) {
			t.outcomes[at] = echo
		}
		previous[key] = i
	}
}

func (t *Tally) sameAttempt(hook, shim firing) bool {
	first, second := t.acts[hook.act], t.acts[shim.act]
	session, delay := t.places[shim.place].session, shim.micros-hook.micros
	switch {
	case first.source != audit.SourceHook || second.source != audit.SourceShim,
		session != "" && session != t.places[hook.place].session,
		slices.ContainsFunc(first.rules, func(rule string) bool { return !slices.Contains(second.rules, rule) }):
		return false
	case first.verdict == audit.Refuse:
		return hook.call == shim.call && delay <= echoOfRefusal
	}
	return delay <= echoOfPass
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
	case max(at.run.lastWork, at.anonymous.lastWork) > refusal.micros:
		return complied
	}
	return stopped
}
