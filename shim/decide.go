package shim

import (
	"slices"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/grant"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
	"gitlatch/shim/launch"
)

// Case is all that a decision depends on.
type Case struct {
	Call     *argv.Invocation
	Findings []guard.Finding
	Policy   *config.Policy
	Grant    *grant.Grant

	Agent      bool // an agent makes the call
	CanRetype  bool // and has not yet run its line, so it can take out a switch by itself
	Draft      bool // the call commits or pushes only to draft branches
	ByGit      bool // a rebase or a hook makes the call
	InRepo     bool
	MayDestroy bool // it is not known to be harmless to uncommitted work

	Nest        *launch.Nest // set if git runs the user's text
	ExecDir     string       // which then stands in for git's exec path
	RelayFolder string       // set if guards have something to see inside git
}

// Plan is what becomes of a call.
type Plan struct {
	Verdict  string
	Findings []guard.Finding // each in the mode that it ended up in
	Grant    *grant.Grant

	Stripped    *argv.Invocation // the call without what was taken out
	Call        *argv.Invocation // and as git gets it
	RelayFolder string           // to make before git starts
	// Receipt is how a commit that the call puts to the hooks counts as checked, or "" if it does not.
	Receipt string
	Holds   bool // the shim holds the uncommitted work, and if there is any, waits to see what is gone
	Waits   bool // the shim outlives git, and records the outcome
}

// Decide is the one decision behind the shim, the runtime hook, commit rules and explain.
// Each finding takes a mode, and the strictest decides. A grant lets all but snapshots lapse.
func Decide(c Case) Plan {
	plan := Plan{Verdict: audit.Pass, Findings: slices.Clone(c.Findings), Grant: c.Grant}
	var strips []guard.Finding
	for i := range plan.Findings {
		finding := &plan.Findings[i]
		finding.Mode = c.modeOf(*finding)
		if finding.Inert || c.Grant != nil {
			continue
		}
		plan.Verdict = stricter(plan.Verdict, finding.Mode.String())
		if finding.Mode == config.Strip {
			strips = append(strips, *finding)
		}
	}
	if c.Grant != nil {
		plan.Verdict = audit.Granted
	}
	plan.Stripped = guard.Stripped(c.Call, strips)
	plan.Call = plan.Stripped
	if plan.Verdict == audit.Refuse {
		return plan
	}
	if c.Nest != nil && (c.Grant == nil || c.Nest.Pull) {
		plan.Call = c.Nest.Enter(plan.Call, c.ExecDir)
	}
	// A granted push keeps the relay, which then only notes what is sent.
	if c.RelayFolder != "" && (c.Grant == nil || c.Call.Is("push")) {
		plan.Call, plan.RelayFolder = launch.EnterRelay(plan.Call, c.RelayFolder), c.RelayFolder
	}
	plan.Receipt = c.receipt(plan.Findings)
	plan.Holds = c.MayDestroy && !c.ByGit
	plan.Waits = c.InRepo && !c.ByGit && facts.MakesOrPublishes(c.Call)
	return plan
}

func (c Case) modeOf(f guard.Finding) config.Mode {
	mode := f.Mode
	if !f.OwnMode {
		mode = c.Policy.Mode(f.Rule, c.Agent)
	}
	switch {
	case c.Policy.Observing && mode != config.Snapshot, c.Draft && f.SkipsHooks:
		return config.Observe
	case mode == config.Strip && (!f.Strippable() || c.CanRetype && !f.Inherited):
		return config.Refuse
	case mode == config.Refuse && f.Rule == config.Unsigned && !f.OwnMode && !slices.ContainsFunc(f.Remove, argv.Part.OnCommandLine):
		// The environment is treated alike, whether it hides a hook or the signing.
		return min(c.Policy.Mode(config.SkipEnv, c.Agent), config.Strip)
	}
	return mode
}

// receipt excuses what a person or the policy lets past the hooks. A draft is checked when it goes
// elsewhere, and so is work that was done while the hooks were not installed.
func (c Case) receipt(findings []guard.Finding) string {
	if c.Grant != nil {
		return audit.ByPerson
	}
	how := audit.AtCommit
	for _, finding := range findings {
		switch {
		case !finding.SkipsHooks || finding.Mode != config.Observe:
		case c.Draft || finding.Rule == config.UninstalledHook:
			return ""
		default:
			how = audit.ByPolicy
		}
	}
	return how
}

func stricter(a, b string) string {
	order := []string{audit.Pass, audit.Observe, audit.Snapshot, audit.Strip, audit.Refuse}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
