package shim

import (
	"slices"

	"gitlatch/argv"
	"gitlatch/internal/hooks"
)

func turnsVerifyOff(inv *argv.Invocation) bool { return runsGate(inv) && inv.Off("verify") }

// skipFlag finds --no-verify, in any spelling, where it would skip a gate.
func skipFlag(c *Call) []Finding {
	flags := c.Inv.Negations("verify")
	// The flag reaches neither the rebase of a pull nor the am of a rebase.
	gates := slices.DeleteFunc(slices.Clone(c.honest().gates), func(gate hooks.Gate) bool {
		return (gate.Event == hooks.PreRebase) != c.Inv.Is("rebase")
	})
	if skipped := c.running(gates); len(skipped) > 0 {
		finding := skipping(flags, skipped)
		if c.Inv.Is("merge", "pull") && c.storedMergeOptions(c.honest().config).Off("verify") {
			finding.options = []string{"--verify"}
		}
		return []Finding{finding}
	}
	return inert(flags)
}
