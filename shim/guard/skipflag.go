package guard

import (
	"slices"

	"gitlatch/argv"
	"gitlatch/internal/hooks"
	"gitlatch/shim/facts"
)

func turnsVerifyOff(inv *argv.Invocation) bool { return facts.RunsGate(inv) && inv.Off("verify") }

// skipFlag finds --no-verify, in any spelling, where it would skip a gate.
func skipFlag(f *facts.Facts) ([]Finding, error) {
	flags, view := f.Inv.Negations("verify"), f.Unskipped()
	// The flag reaches neither the rebase of a pull nor the am of a rebase.
	skipped := f.Running(slices.DeleteFunc(slices.Clone(view.Gates), func(gate hooks.Gate) bool {
		return (gate.Event == hooks.PreRebase) != f.Inv.Is("rebase")
	}))
	if len(skipped) == 0 {
		return inert(f, flags), f.Err()
	}
	finding := skipping(flags, skipped)
	if f.Inv.Is("merge", "pull") && f.StoredMergeOptions(view.Config).Off("verify") {
		finding.Add = []string{"--verify"}
	}
	return []Finding{finding}, f.Err()
}
