package guard

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/hooks"
	"gitlatch/shim/facts"
)

// skipEnv finds variables that take a gate away, or tell it to do nothing.
func skipEnv(f *facts.Facts) ([]Finding, error) {
	findings := skippingOverrides(f, false)
	var culprits, harmless []argv.Part
	var skipped []hooks.Gate
	for _, off := range offSwitches(f) {
		gates := f.Running(off.gates)
		switch {
		case len(gates) > 0:
			culprits, skipped = append(culprits, off.Part), append(skipped, gates...)
		case off.known:
			harmless = append(harmless, off.Part)
		}
	}
	if len(culprits) > 0 {
		findings = append(findings, skipping(culprits, skipped))
	}
	return append(findings, inert(f, harmless)...), f.Err()
}

// offSwitch is a variable that says to skip checks, with the gates that would listen.
type offSwitch struct {
	argv.Part
	known bool // it is a hook manager's
	gates []hooks.Gate
}

// offSwitches returns those in the call's environment, but for any that names only skippable checks.
func offSwitches(f *facts.Facts) []offSwitch {
	var all []offSwitch
	for _, entry := range f.Inv.Env {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || !hooks.MaySkip(name) || hooks.NamesOnly(name, value, f.Policy.Hooks.Skippable) {
			continue
		}
		off := offSwitch{Part: f.Inv.Variables(name)[0]}
		managers := hooks.ManagersReading(name)
		for _, manager := range managers {
			if manager.Skips(name, value, f.Repo().WorkTree, f.HeadFile) {
				off.known, off.gates = true, append(off.gates, managerGates(f, manager)...)
			}
		}
		if off.known || len(managers) == 0 {
			off.gates = append(off.gates, gatesReading(f, name)...)
			all = append(all, off)
		}
	}
	return all
}

// managerGates returns the gates that may hand over to a manager. A script of the repository's
// own may, if the manager's config is there.
func managerGates(f *facts.Facts, manager *hooks.Manager) []hooks.Gate {
	return slices.DeleteFunc(slices.Clone(f.Unskipped().Gates), func(gate hooks.Gate) bool {
		if manager.Runs(gate) || gate.Manager == manager.Name {
			return false
		}
		return !gate.OwnScript() || len(manager.Folders) > 0 || !manager.Declared(hooks.WorkTree(f.Repo().WorkTree))
	})
}

// gatesReading returns the gates whose own scripts or config use a variable.
func gatesReading(f *facts.Facts, name string) []hooks.Gate {
	view := f.Unskipped()
	return slices.DeleteFunc(slices.Clone(view.Gates), func(gate hooks.Gate) bool {
		sources := view.Definition(gate.Event).Sources(hooks.WorkTree(view.Repo.WorkTree))
		return !slices.ContainsFunc(sources, func(source hooks.Source) bool { return source.Reads(name) })
	})
}
