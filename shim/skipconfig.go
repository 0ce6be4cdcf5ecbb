package shim

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
)

func writesConfig(inv *argv.Invocation) bool {
	_, writes := inv.ConfigWrite()
	return writes
}

func runsGateOrWritesConfig(inv *argv.Invocation) bool { return runsGate(inv) || writesConfig(inv) }

// skipConfig finds config, on the command line or about to be stored, that takes a gate away.
func skipConfig(c *Call) []Finding {
	if write, ok := c.Inv.ConfigWrite(); ok {
		return storedSkip(c, write)
	}
	findings := skippingOverrides(c, true)
	if c.Inv.Is("merge", "pull") && c.configSkipsMerge(c.honest().config) {
		if skipped := c.running(hooks.For(c.honest().gates, mergeEvents)); len(skipped) > 0 {
			finding := skipping(nil, skipped)
			finding.What = "--no-verify in branch." + c.Repo().Branch + ".mergeOptions" + finding.What
			finding.Do, finding.options = "Let the hook run, and fix what it reports:", []string{"--verify"}
			findings = append(findings, finding)
		}
	}
	return findings
}

// skippingOverrides judges the config that is on the command line, or that in the environment.
func skippingOverrides(c *Call, typed bool) []Finding {
	var findings []Finding
	var culprits []argv.Switch
	if len(c.suspects()) > 0 {
		culprits = c.honest().taken
	}
	if mine := typedOrNot(culprits, typed); len(mine) > 0 {
		findings = append(findings, skipping(mine, c.lost(c.stored(), c.viewWithout(minus(culprits, mine)))))
	}
	var harmless []argv.Switch
	for _, s := range minus(typedOrNot(c.Inv.Overrides(), typed), culprits) {
		if gates := c.managerGates(func(m *hooks.Manager) bool { return slices.Contains(m.Keys, s.Key) }); len(gates) > 0 {
			findings = append(findings, skipping([]argv.Switch{s}, gates))
		} else if plainlyOff(s.Key, s.Value, s.Bare) && len(findings) == 0 {
			harmless = append(harmless, s)
		}
	}
	return append(findings, inert(harmless)...)
}

// plainlyOff recognises settings that have no other purpose than to turn hooks off.
func plainlyOff(key, value string, bare bool) bool {
	_, hookField := git.Subsection(key, "hook")
	return !bare && (key == hooks.PathKey && (value == "" || files.Same(value, os.DevNull)) ||
		hookField == "enabled" && !git.IsTrue(value))
}

// storedSkip refuses only the plain cases. Others need no prediction: husky, for one, names
// its folder before it makes it. The latch judges what they lead to.
func storedSkip(c *Call, write argv.ConfigWrite) []Finding {
	scope := writeScope(c)
	if scope == "" {
		return nil
	}
	stored := c.stored()
	var lost []hooks.Gate
	if _, setting := git.Subsection(write.Key, "branch"); setting == "mergeoptions" && mergeOptions(write.Value).Off("verify") {
		lost = hooks.For(stored.gates, mergeEvents)
	} else if plainlyOff(write.Key, write.Value, false) {
		after := stored.config.With(git.Entry{Scope: scope, Key: write.Key, Value: write.Value})
		lost = hooks.Lost(stored.gates, stored.place.Gates(after))
	}
	if len(lost) == 0 {
		return nil
	}
	return []Finding{{
		What: fmt.Sprintf("setting %s to %q would turn off this repository's %s", write.Key, write.Value, hookNames(lost)),
		Why:  "The setting would last, and skip these checks for everyone who works here after you.",
		Do:   "Leave it as it is, and fix what the hook reports.",
		Else: "If the hook is broken, stop and tell the user.",
	}}
}

// writeScope returns the scope that a config write lands in, or "" for some other file.
func writeScope(c *Call) string {
	for _, scope := range []string{"system", "global", "worktree", "local"} {
		if c.Inv.On(scope) {
			return scope
		}
	}
	file := cmp.Or(c.Inv.Value("file"), c.Inv.Env.Get("GIT_CONFIG"))
	if file == "" || files.Same(files.Resolve(c.Inv.Dir(c.Dir), file), c.Repo().CommonDir+"/config") {
		return "local"
	}
	return ""
}
