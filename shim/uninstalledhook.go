package shim

import (
	"slices"

	"gitlatch/config"
	"gitlatch/internal/hooks"
)

// uninstalledHook finds a hook manager that HEAD declares and that nobody installed.
func uninstalledHook(c *Call) []Finding {
	var candidates []*hooks.Manager
	for i := range hooks.Managers {
		// A note is not worth a question to git when the work tree does not hint at one.
		if manager := &hooks.Managers[i]; c.Policy.Mode(config.UninstalledHook, false) != config.Observe || manager.Declared(hooks.WorkTree(c.Repo().WorkTree)) {
			candidates = append(candidates, manager)
		}
	}
	// Managers share configs and call each other, so one that is installed is enough.
	if c.Repo().WorkTree == "" || len(candidates) == 0 || slices.ContainsFunc(hooks.Managers, func(manager hooks.Manager) bool {
		return len(manager.Configs) > 0 && slices.ContainsFunc(c.honest().gates, func(g hooks.Gate) bool { return g.Manager == manager.Name || manager.Runs(g) })
	}) {
		return nil
	}
	for _, manager := range candidates {
		if path, _ := manager.Config(c.headFile, hooks.Events...); path != "" {
			what := "this repository declares " + manager.Name + " hooks in " + path + ", but they are not installed"
			install := c.atTop(manager.InstallCommand(hooks.PreCommit))
			return []Finding{{
				What:   what,
				Why:    "They hold checks that all work here has to pass.",
				Do:     "Install them, then run the command again:",
				Steps:  []string{install},
				Else:   "If they cannot be installed, stop and tell the user.",
				notice: what + "; to install them: " + install,
			}}
		}
	}
	return nil
}
