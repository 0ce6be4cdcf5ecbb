package shim

import (
	"os"
	"path/filepath"
	"slices"

	"gitlatch/argv"
	"gitlatch/internal/audit"
	"gitlatch/internal/grant"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
	"gitlatch/shim/launch"
)

// Ruling is the plan for a call, with the facts that it rests on.
type Ruling struct {
	Plan
	Facts *facts.Facts
}

// Judge gathers the facts about a git call, and decides.
func (s *Shim) Judge(request facts.Request) *Ruling {
	f := s.Open(request)
	return s.Rule(f, guard.Inspect(f, s.CommitRules))
}

// Rule decides on findings. It changes nothing, except that it spends the call's grant.
func (s *Shim) Rule(f *facts.Facts, findings []guard.Finding) *Ruling {
	c := Case{Call: f.Inv, Findings: findings, Policy: f.Policy, Grant: f.Grant, CanRetype: f.Line != nil, ByGit: f.ByGit, InRepo: f.KnownRepo() != nil}
	if len(findings) > 0 {
		c.Agent, c.Draft = f.ByAgent(), f.Draft()
	}
	launches := f.Line == nil && f.Inside == nil && f.Git.Path != ""
	c.MayDestroy = launches && f.MayDestroy()
	if launches && f.Nests() && f.ExecPath() != "" {
		c.Nest, c.ExecDir = &launch.Nest{Event: f.Event, PID: os.Getpid(), ExecPath: f.ExecPath(), Pull: f.Inv.Is("pull")}, s.Install.ExecDir
		if f.Inv.Is("rebase") && f.Repo() != nil {
			c.Nest.Rebase = f.Repo().GitDir
		}
	}
	if launches && c.InRepo && !f.ByGit && (facts.Pushes(f.Inv) || f.HasRules()) {
		c.RelayFolder = launch.RelayFolder(f.Event, f.TempDir(), f.Repo().GitDir, "/tmp", "/dev/shm")
	}
	heldUp := slices.ContainsFunc(findings, func(found guard.Finding) bool { return !found.Inert })
	if c.Grant == nil && (heldUp || c.RelayFolder != "") {
		c.Grant = claimGrant(f)
	}
	return &Ruling{Plan: Decide(c), Facts: f}
}

// RuleBlind decides on trouble that leaves no time or means to gather facts.
func (s *Shim) RuleBlind(request facts.Request, trouble guard.Finding) *Ruling {
	f := &facts.Facts{Request: request, Source: s.Source, Policy: s.Policy, Inv: &argv.Invocation{}}
	return &Ruling{Plan: Decide(Case{Call: f.Inv, Findings: []guard.Finding{trouble}, Policy: s.Policy}), Facts: f}
}

// claimGrant returns the grant that waits for a call. Of parallel calls, only one gets it.
func claimGrant(f *facts.Facts) *grant.Grant {
	if f.Source.Broken != nil || f.Inside != nil || f.Git.Path == "" || f.Repo() == nil {
		return nil
	}
	waiting := f.WaitingGrant()
	if waiting == nil || !f.Preview && !waiting.Use() {
		return nil
	}
	return waiting
}

// overturn refuses the call, for trouble that shows only while the plan is carried out.
func (r *Ruling) overturn(trouble guard.Finding) {
	if r.Facts.Policy.Observing {
		r.Facts.Warn(trouble.What)
		return
	}
	r.Findings, r.Verdict, r.Grant, r.Waits = append(r.Findings, trouble), audit.Refuse, nil, false
}

// Guarded reports whether a guard looks at the call, or would at the git calls that it starts.
func (r *Ruling) Guarded() bool { return guard.LooksAt(r.Facts.Inv) || r.Facts.RunsUserText() }

// GitCall returns the words that git gets: as typed, unless the plan changes them.
func (r *Ruling) GitCall() []string {
	if slices.Equal(r.Call.Args, r.Facts.Inv.Args) {
		return append([]string{filepath.Base(r.Facts.Args[0])}, r.Facts.Args[1:]...)
	}
	return append([]string{"git"}, r.Call.Args...)
}
