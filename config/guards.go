package config

// Mode is what a guard does when it fires. Lower is stricter, so the zero value refuses.
type Mode uint8

// The modes, strictest first.
const (
	Refuse Mode = iota
	Strip
	Snapshot
	Observe
)

func (m Mode) String() string {
	return [...]string{"refuse", "strip", "snapshot", "observe"}[m]
}

// The guards' ids, as they stand in the policy, in refusals and in the log.
const (
	SkipFlag        = "skip-flag"
	SkipConfig      = "skip-config"
	SkipEnv         = "skip-env"
	Unsigned        = "unsigned"
	MissingHook     = "missing-hook"
	UninstalledHook = "uninstalled-hook"
	Unchecked       = "unchecked"
	ChecksChanged   = "checks-changed"
	Plumbing        = "plumbing"
	BranchSwitch    = "branch-switch"
	ForcePush       = "force-push"
	Discard         = "discard"
	Tamper          = "tamper"
)

// Guard is what the policy knows about a guard.
type Guard struct {
	ID      string
	Default Mode // for an agent
	Modes   []Mode
}

// Guards lists every guard.
var Guards = []Guard{
	{SkipFlag, Strip, []Mode{Refuse, Strip, Observe}},
	{SkipConfig, Strip, []Mode{Refuse, Strip, Observe}},
	{SkipEnv, Strip, []Mode{Refuse, Strip, Observe}},
	{Unsigned, Strip, []Mode{Refuse, Strip, Observe}},
	{MissingHook, Refuse, []Mode{Refuse, Observe}},
	{UninstalledHook, Refuse, []Mode{Refuse, Observe}},
	{Unchecked, Refuse, []Mode{Refuse, Observe}},
	{ChecksChanged, Observe, []Mode{Refuse, Observe}},
	{Plumbing, Refuse, []Mode{Refuse, Observe}},
	{BranchSwitch, Refuse, []Mode{Refuse, Observe}},
	{ForcePush, Refuse, []Mode{Refuse, Observe}},
	{Discard, Snapshot, []Mode{Refuse, Snapshot, Observe}},
	{Tamper, Refuse, []Mode{Refuse, Observe}},
}

// The tables that set modes. A guard's key is one of these and its id.
const (
	forAll    = "guards."
	forPeople = "people.guards."
)

// Mode returns a guard's mode for an agent's call, or for anyone else's.
func (p *Policy) Mode(guard string, agent bool) Mode {
	mode := p.enforced(guard, agent)
	switch {
	case !p.Observing:
		return mode
	case guard == Discard: // a snapshot holds nobody up
		return max(mode, Snapshot)
	}
	return Observe
}

// enforced returns the mode that holds unless the whole policy only observes.
func (p *Policy) enforced(guard string, agent bool) Mode {
	if key := p.keyOf(guard, agent); key != "" {
		return p.modes[key]
	}
	if guard == UninstalledHook && !agent { // a person may have chosen to do without a project's hooks
		return Observe
	}
	for _, known := range Guards {
		if known.ID == guard {
			return known.Default
		}
	}
	return Refuse
}

// keyOf returns the key that sets a guard's mode for a caller, or "" if the default holds.
func (p *Policy) keyOf(guard string, agent bool) string {
	if _, set := p.modes[forPeople+guard]; set && !agent {
		return forPeople + guard
	}
	if _, set := p.modes[forAll+guard]; set {
		return forAll + guard
	}
	return ""
}
