package shim

import (
	"fmt"
	"slices"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/grant"
)

// guard looks for one kind of harm. inspect may ask git, and changes nothing.
type guard struct {
	id      string
	looksAt func(*argv.Invocation) bool
	inspect func(*Call) []Finding
	// stateful means that an earlier command on the same shell line could void its findings.
	stateful bool
}

var guards = []guard{
	{config.SkipFlag, turnsVerifyOff, skipFlag, false},
	{config.SkipConfig, runsGateOrWritesConfig, skipConfig, false},
	{config.SkipEnv, runsGate, skipEnv, false},
	{config.Unsigned, signs, unsigned, false},
	{config.UninstalledHook, commitsOrPushes, uninstalledHook, true}, // looks at the work tree while git may be asked for its config
	{config.MissingHook, latches, missingHook, true},
	{config.Plumbing, mayPlumb, plumbing, true},
	{config.BranchSwitch, mayLeaveBranch, branchSwitch, false},
	{config.ForcePush, pushes, forcePush, true},
	{config.Discard, mayDiscard, discard, true},
}

// Guards reports whether any guard would look at a call.
func Guards(inv *argv.Invocation) bool {
	return !inv.ReadOnly() && slices.ContainsFunc(guards, func(g guard) bool { return g.looksAt(inv) })
}

// Judge is the one decision behind the shim, the runtime hook and explain. It changes nothing.
func (s *Shim) Judge(request Request) *Decision {
	c := s.Open(request)
	findings := c.inspect()
	d := &Decision{Call: c, Findings: findings, Grant: request.Grant}
	if (len(d.Findings) > 0 || c.wantsRules()) && !c.Ahead && c.Git.Path != "" && c.byHook() {
		d.Findings, c.byGit, c.notes = nil, true, append(c.notes, "a hook made this call, so it is left alone")
	}
	d.warnings = c.warnings
	d.decide()
	if d.Grant == nil && s.Broken == nil && d.grantable() {
		if d.Grant = grant.Find(c.Repo(), c.identity(), s.Policy.Allow); d.Grant != nil {
			d.decide()
		}
	}
	return d
}

// inspect gathers the findings of every guard that looks at the call.
func (c *Call) inspect() (findings []Finding) {
	defer func() {
		if cause := recover(); cause != nil && (Guards(c.Inv) || !c.Inv.Builtin()) {
			findings = []Finding{unanswered("internal", fmt.Errorf("internal error: %v", cause))}
		} else if cause != nil {
			c.warn(fmt.Sprint("internal error: ", cause))
		}
	}()
	if c.Git.Path == "" {
		return []Finding{{Rule: "git", What: c.err.Error(), fixed: true, Do: "Stop and tell the user."}}
	}
	if c.resolve(); c.err != nil {
		return []Finding{unanswered("git", c.err)}
	}
	if c.leftAlone() {
		return nil
	}
	if c.Inv.ReadOnly() {
		return commandRules(c)
	}
	if c.shim.Broken != nil && Guards(c.Inv) {
		return []Finding{trouble("policy", "the installed policy cannot be read", c.shim.Broken,
			"Stop and tell the user: that file must be mended. `gitlatch policy` checks it.")}
	}
	c.prefetch()
	findings = append(c.policyFindings(), commandRules(c)...)
	if c.err != nil && !Guards(c.Inv) {
		c.warn("this repository's command rules were not checked: " + c.err.Error())
	}
	for _, g := range guards {
		if !g.looksAt(c.Inv) || g.stateful && c.Stale || c.Repo() == nil && c.err == nil {
			continue
		}
		var found []Finding
		if c.err == nil {
			found = g.inspect(c)
		}
		if c.err != nil {
			// A guard that only observes must not hide the trouble from one that refuses.
			failed := unanswered(g.id, c.err)
			if failed.fixed = c.Policy.Mode(g.id, true) != config.Observe; failed.fixed {
				return append(findings, failed)
			}
			found = []Finding{failed}
		}
		for _, finding := range found {
			finding.Rule = g.id
			findings = append(findings, finding)
		}
	}
	return append(findings, c.checkStandIns()...)
}
