package shim

import (
	"path/filepath"
	"slices"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/grant"
)

// Decision is what becomes of a call.
type Decision struct {
	Call     *Call
	Verdict  string
	Findings []Finding
	Grant    *grant.Grant

	run      *argv.Invocation // the call that git gets
	warnings []string
	snapshot string // what was saved, in words
}

// Guarded reports whether a guard looks at the call, or would at the git calls that it starts.
func (d *Decision) Guarded() bool { return Guards(d.Call.Inv) || d.Call.runsUserText() }

// decide is pure: from the call, the findings and the policy to the verdict and the call to run.
// Each finding takes its guard's mode, and the strictest decides.
func (d *Decision) decide() {
	policy := d.Call.Policy
	verdict := audit.Pass
	var stripped []Finding
	for i := range d.Findings {
		f := &d.Findings[i]
		if f.Inert {
			continue
		}
		if !f.fixed {
			f.Mode = policy.Mode(f.Rule, true)
		}
		switch {
		case f.Mode == config.Refuse && f.inherited && policy.Mode(config.SkipEnv, true) != config.Refuse:
			f.Mode = config.Strip
		case f.Mode == config.Strip && !f.strippable():
			f.Mode = config.Refuse
		}
		if d.Grant != nil && f.Mode < config.Snapshot {
			continue
		}
		if f.Mode == config.Strip {
			stripped = append(stripped, *f)
		}
		verdict = stricter(verdict, f.Mode.String())
	}
	if d.Grant != nil {
		verdict = audit.Granted
	}
	d.Verdict, d.run = verdict, without(d.Call.Inv, stripped)
}

func stricter(a, b string) string {
	order := []string{audit.Pass, audit.Observe, audit.Snapshot, audit.Strip, audit.Refuse}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// without returns a call that the findings would not be made about.
func without(inv *argv.Invocation, findings []Finding) *argv.Invocation {
	var switches []argv.Switch
	var options []string
	for _, f := range findings {
		if !f.Inert {
			switches, options = append(switches, f.switches...), append(options, f.options...)
		}
	}
	if inv = inv.Without(switches...); len(options) > 0 {
		inv = inv.WithOptions(options...)
	}
	return inv
}

// refuse overturns the decision, for trouble that shows only while it is carried out.
func (d *Decision) refuse(f Finding) {
	d.Findings, d.Verdict, d.Grant = append(d.Findings, f), audit.Refuse, nil
}

func (d *Decision) warn(message string) { d.warnings = append(d.warnings, message) }

// GitCall returns the words that git gets: as typed, unless something was taken out.
func (d *Decision) GitCall() []string { return d.words(d.run) }

func (d *Decision) words(inv *argv.Invocation) []string {
	if slices.Equal(inv.Args, d.Call.Inv.Args) {
		return append([]string{filepath.Base(d.Call.Args[0])}, d.Call.Args[1:]...)
	}
	return append([]string{"git"}, inv.Args...)
}

// handOver returns git's arguments and environment. A granted call gets no further guards.
func (d *Decision) handOver(event string) (args, env []string) {
	inv := d.run
	if d.Grant == nil {
		inv = d.withRules(d.Call.withNesting(inv, event), event)
	}
	return d.words(inv), inv.Env
}

func (d *Decision) status() int {
	if d.Call.Git.Path == "" {
		return statusNoGit
	}
	if failure := d.gitFailure(); failure != nil {
		return failure.Code
	}
	return statusRefused
}

// gitFailure is set when a rehearsal of the call failed, so that git's own answer stands.
func (d *Decision) gitFailure() *git.Error {
	var failure *git.Error
	for _, f := range d.Findings {
		if d.refuses(f) && f.failure == nil {
			return nil
		} else if d.refuses(f) {
			failure = f.failure
		}
	}
	return failure
}

func (d *Decision) refuses(f Finding) bool {
	return d.Verdict == audit.Refuse && !f.Inert && f.Mode == config.Refuse
}

// Record fills in the record that will be logged. A call that a person may grant gets its digest.
func (d *Decision) Record(r *audit.Record) {
	if d.Verdict != audit.Pass && d.grantable() {
		r.Call = grant.Digest(d.Call.Repo(), d.Call.identity())
	}
	d.Describe(r)
}

func (d *Decision) grantable() bool {
	return (d.Verdict == audit.Refuse || d.Verdict == audit.Strip || d.Verdict == audit.Granted || d.Call.wantsRules()) && d.Call.Repo() != nil
}

// Describe fills in what a record says about the call, and changes nothing.
func (d *Decision) Describe(r *audit.Record) {
	c := d.Call
	r.Verdict, r.Command, r.ReadOnly, r.Parent = d.Verdict, c.Inv.Command, c.Inv.ReadOnly(), c.nest.event
	if c.repo != nil {
		r.Repo, r.Branch, r.Head = c.repo.Root(), c.repo.Branch, c.repo.Head
	}
	for _, f := range d.Findings {
		if !f.Inert || d.Verdict == audit.Pass {
			r.AddRule(f.Rule, f.Inert || d.Verdict == audit.Granted || d.Verdict == f.Mode.String())
		}
		r.Notes = append(r.Notes, f.What)
		if d.strips(f) {
			r.Stripped = append(r.Stripped, switchTexts(f.switches)...)
		}
	}
	r.Notes = slices.Concat(r.Notes, c.notes, d.warnings)
	if d.Grant != nil {
		r.By, r.Reason, r.Parent = d.Grant.By, d.Grant.Reason, d.Grant.Event
	}
}

func (d *Decision) strips(f Finding) bool {
	return d.Verdict == audit.Strip && !f.Inert && f.Mode == config.Strip
}
