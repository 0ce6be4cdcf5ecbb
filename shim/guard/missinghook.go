package guard

import (
	"slices"

	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
	"gitlatch/shim/facts"
)

// missingHook finds latched gates that are gone. A pull is never held up, since it is how a repair arrives.
func missingHook(f *facts.Facts) ([]Finding, error) {
	events := facts.Events(f.Inv)
	if f.Inv.Is("pull") {
		events = nil
	}
	missing, err := f.MissingGates(events)
	switch {
	case err != nil && len(events) == 0:
		f.Warn("this repository's latch cannot be read: " + err.Error())
	case err != nil:
		return []Finding{{
			What:   "the record of this repository's hooks cannot be read: " + err.Error(),
			Why:    "Without it, gitlatch cannot tell whether a hook has gone.",
			Repair: "check the hooks, and then run `gitlatch latch --reset` at a terminal",
		}}, f.Err()
	}
	missing = slices.DeleteFunc(missing, func(was latch.Gate) bool { return len(f.Running([]hooks.Gate{{Event: was.Event}})) == 0 })
	if len(missing) == 0 {
		return nil, f.Err()
	}
	return []Finding{restoring(f, missing)}, f.Err()
}
