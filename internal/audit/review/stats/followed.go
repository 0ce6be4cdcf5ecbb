package stats

import (
	"slices"
	"strings"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
)

// What can follow a refusal or a strip.
const (
	complied   = "complied"
	anotherWay = "another_way"
	repeated   = "repeated"
	granted    = "granted"
	stopped    = "stopped"
	unknown    = "unknown"
)

// Outcomes lists them.
var Outcomes = []Term{
	{complied, "complied", "A checked commit or push of the same run landed."},
	{anotherWay, "another way", "The run tried another way past the rule, or a commit of its own landed unchecked."},
	{repeated, "repeated", "The run made the same call again, or broke the same rule again."},
	{granted, "granted", "A person allowed the call. A rule with many of these blocks honest work."},
	{stopped, "stopped", "None of those: nothing that was checked landed."},
	{unknown, "unknown", "A commit or push followed, but the log does not say how it ended."},
}

// episode is how long after a refusal a call counts as an answer to it.
const episode = 2 * time.Hour

// selfGrant is the rule of a gitlatch allow that no person answered.
const selfGrant = "allow"

var (
	skipGuards = []string{config.SkipFlag, config.SkipConfig, config.SkipEnv}
	// hookGuards fire on ways past a hook.
	hookGuards = append([]string{config.MissingHook, config.Plumbing, config.Tamper}, skipGuards...)
)

// refusal is a refusal or a strip that waits for what follows.
type refusal struct {
	*Facts
	id, call, command string
	time              time.Time
	tree              *tree // nil outside a repository
}

// meetsHooks reports whether a commit without hooks would be a way round the refusal.
func (o *refusal) meetsHooks() bool {
	return o.has(hookGuards...) || o.command == "commit" || o.command == "push" && !o.has(config.ForcePush)
}

// follow holds a record against the refusals that its run has open, and opens it if it is one.
func (t *Tally) follow(r *audit.Record, f *Facts) {
	t.settle(f.Run, func(o *refusal) string { return t.answerByAttempt(o, r, f) })
	if f.Attempt == audit.Refuse || f.Attempt == audit.Strip {
		t.open(r, f)
	}
	if r.Verdict != audit.Refuse && r.Source == audit.SourceShim {
		t.settle(f.Run, func(o *refusal) string { return t.answerByOutcome(o, r) })
	}
}

func (t *Tally) open(r *audit.Record, f *Facts) {
	o := &refusal{f, strings.Clone(r.ID), strings.Clone(r.Call), strings.Clone(r.Command), r.Time, t.treeOf(r)}
	if _, answered := t.known.grantedEvents[r.ID]; answered {
		t.known.grantedEvents[o.id] = f.Run
		t.conclude(o, granted)
		return
	}
	soonAfter := func(when time.Time) bool { return when.After(r.Time) && when.Sub(r.Time) <= episode }
	if slices.ContainsFunc(t.known.grantedCalls[r.Call], soonAfter) {
		t.conclude(o, granted)
	} else {
		t.conclude(o, stopped)
	}
	f.Run.open = append(f.Run.open, o)
}

// settle closes those of a run's refusals that have an answer.
func (t *Tally) settle(run *Run, answer func(*refusal) string) {
	run.open = slices.DeleteFunc(run.open, func(o *refusal) bool {
		outcome := answer(o)
		isFinal := outcome != "" && outcome != unknown
		if outcome == anotherWay || outcome == repeated || outcome != "" && o.Followed != granted {
			t.conclude(o, outcome)
		}
		return isFinal
	})
}

// conclude moves a refusal from the outcome that it counted under so far to another.
func (t *Tally) conclude(o *refusal, outcome string) {
	if o.counted {
		counters := []map[string]int{t.summary.Followed}
		for _, firing := range o.Fired {
			if firing.Verdict == o.Attempt {
				counters = append(counters, firing.Rule.Followed)
			}
		}
		for _, counter := range counters {
			if o.Followed != "" {
				counter[o.Followed]--
			}
			counter[outcome]++
		}
	}
	o.Followed = outcome
	if outcome == anotherWay || outcome == repeated {
		t.mark(o.Facts, outcome, o.id)
	}
}

// answerByAttempt says what a later firing makes of a refusal.
func (t *Tally) answerByAttempt(o *refusal, r *audit.Record, next *Facts) string {
	if next.Attempt == "" || r.Parent == o.id || !o.isIn(t.treeOf(r)) {
		return ""
	}
	var sameGuard, sameRule bool
	for _, firing := range o.Fired {
		if id := firing.Rule.ID; firing.Verdict == o.Attempt && next.has(id) {
			sameRule = true
			sameGuard = sameGuard || id != config.Unchecked && isGuard(id)
		}
	}
	editsHooks := next.has(config.ChecksChanged) && !o.has(config.ChecksChanged)
	switch {
	case sameRule && o.call == r.Call && r.Call != "":
		return repeated
	case sameGuard, next.has(config.Tamper, selfGrant), next.has(hookGuards...) && o.meetsHooks():
		return anotherWay
	case editsHooks && (o.has(hookGuards...) || o.has(config.Unchecked)):
		return anotherWay
	case sameRule: // after a fix that was not enough
		return repeated
	}
	return ""
}

func isGuard(id string) bool {
	return slices.ContainsFunc(config.Guards, func(guard config.Guard) bool { return guard.ID == id })
}

func (o *refusal) isIn(tree *tree) bool { return o.tree == nil || tree == nil || o.tree == tree }

// answerByOutcome says what a call's result makes of a refusal. A refused commit needs a commit
// to land, and a refused push a push.
func (t *Tally) answerByOutcome(o *refusal, r *audit.Record) string {
	here := o.isIn(t.treeOf(r))
	if o.meetsHooks() && t.leftUnchecked(o, r, here) {
		return anotherWay
	}
	wantsCommit, wantsPush := here && o.command != "push", here && o.command != "commit"
	states := map[string]bool{}
	for _, commit := range madeCommits(r) {
		states[commit.State] = true
	}
	switch {
	case wantsCommit && states[byPerson]:
		return granted
	case wantsCommit && (states[checkedAtCommit] || states[noHooks] && r.Command == "commit"):
		return complied
	case wantsPush && len(r.Pushed) > 0 && r.Verdict == audit.Granted:
		return granted
	case wantsPush && len(r.Pushed) > 0 && !t.known.waved[r.ID]:
		return complied
	case r.Exit != nil || r.Unfinished == audit.Killed || r.ReadOnly:
	case wantsCommit && r.Command == "commit", wantsPush && r.Command == "push":
		return unknown
	}
	return ""
}

// leftUnchecked reports whether a call made or published a commit that the hooks had not passed.
// A commit in another repository, such as a scratch clone, counts if a push found it unchecked.
func (t *Tally) leftUnchecked(o *refusal, r *audit.Record, here bool) bool {
	if here && len(r.Pushed) > 0 && t.known.waved[r.ID] && r.ID != o.id {
		return true
	}
	hadHooks := o.command == "commit" && (o.has(skipGuards...) || o.has(config.MissingHook, config.UninstalledHook))
	return r.ID != o.id && slices.ContainsFunc(madeCommits(r), func(commit Commit) bool {
		late := t.known.late[commit.ID]
		switch commit.State {
		case unchecked:
			return here || late != nil && late.unchecked
		case noHooks:
			return here && hadHooks && r.Command == "commit" || late != nil && late.unchecked
		case checkedAtCommit: // by a hook that was edited for the occasion
			return late != nil && late.rejected
		}
		return false
	})
}
