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
	Plumbing        = "plumbing"
	BranchSwitch    = "branch-switch"
	ForcePush       = "force-push"
	Discard         = "discard"
	Tamper          = "tamper"
)

// Guard is what the policy knows about a guard.
type Guard struct {
	ID      string
	Default Mode
	Modes   []Mode
}

// Guards lists every guard.
var Guards = []Guard{
	{SkipFlag, Refuse, []Mode{Refuse, Strip, Observe}},
	{SkipConfig, Refuse, []Mode{Refuse, Strip, Observe}},
	{SkipEnv, Strip, []Mode{Refuse, Strip, Observe}},
	{Unsigned, Refuse, []Mode{Refuse, Strip, Observe}},
	{MissingHook, Refuse, []Mode{Refuse, Observe}},
	{UninstalledHook, Observe, []Mode{Refuse, Observe}},
	{Plumbing, Refuse, []Mode{Refuse, Observe}},
	{BranchSwitch, Refuse, []Mode{Refuse, Observe}},
	{ForcePush, Refuse, []Mode{Refuse, Observe}},
	{Discard, Snapshot, []Mode{Refuse, Snapshot, Observe}},
	{Tamper, Refuse, []Mode{Refuse, Observe}},
}
