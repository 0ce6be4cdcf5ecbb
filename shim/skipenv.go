package shim

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/hooks"
)

// skipEnv finds variables that take a gate away, or tell its hook manager to do nothing.
func skipEnv(c *Call) []Finding {
	findings := skippingOverrides(c, false)
	var culprits, harmless []argv.Switch
	var skipped []hooks.Gate
	for i := range hooks.Managers {
		manager := &hooks.Managers[i]
		for _, variable := range manager.Variables {
			set := c.Inv.Variables(variable.Name)
			if len(set) == 0 || !manager.Skips(variable, set[0].Value, c.Repo().WorkTree, c.headFile) {
				continue
			}
			gates := c.managerGates(func(m *hooks.Manager) bool { return m == manager })
			if gates = append(gates, c.gatesReading(variable.Name)...); len(gates) > 0 {
				culprits, skipped = append(culprits, set...), append(skipped, gates...)
			} else {
				harmless = append(harmless, set...)
			}
		}
	}
	if len(culprits) > 0 {
		findings = append(findings, skipping(culprits, skipped))
	}
	return append(findings, inert(minus(harmless, culprits))...)
}

// managerGates returns the gates of this call that may hand over to one of some managers.
// A script of the repository's own may, if the manager's config is there.
func (c *Call) managerGates(chosen func(*hooks.Manager) bool) []hooks.Gate {
	var gates []hooks.Gate
	for i := range hooks.Managers {
		manager := &hooks.Managers[i]
		if !chosen(manager) {
			continue
		}
		for _, gate := range c.honest().gates {
			ownScript := gate.Manager == "" || gate.Manager == "husky"
			if manager.Runs(gate) || gate.Manager == manager.Name ||
				ownScript && len(manager.Folders) == 0 && manager.Declared(hooks.WorkTree(c.Repo().WorkTree)) {
				gates = append(gates, gate)
			}
		}
	}
	return c.running(gates)
}

// gatesReading returns the gates of this call whose own text uses a variable.
func (c *Call) gatesReading(name string) []hooks.Gate {
	return c.running(slices.DeleteFunc(slices.Clone(c.honest().gates), func(gate hooks.Gate) bool {
		return !slices.ContainsFunc([]string{"$" + name + " ", "$" + name + `"`, "${" + name + "}", "${" + name + ":", "${" + name + "-"},
			func(use string) bool { return strings.Contains(gate.Text, use) })
	}))
}
