package guard

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/facts"
)

func runsGateOrWritesConfig(inv *argv.Invocation) bool {
	_, writes := inv.ConfigWrite()
	return writes || facts.RunsGate(inv)
}

// skipConfig finds config, on the command line or about to be stored, that takes a gate away.
func skipConfig(f *facts.Facts) ([]Finding, error) {
	if write, ok := f.Inv.ConfigWrite(); ok {
		return skippingWrite(f, write), f.Err()
	}
	findings := skippingOverrides(f, true)
	if !f.Inv.Is("merge", "pull") || !f.ConfigSkipsMerge(f.Unskipped().Config) {
		return findings, f.Err()
	}
	if skipped := f.Running(hooks.For(f.Unskipped().Gates, hooks.MergeEvents)); len(skipped) > 0 {
		finding := skipping(nil, skipped)
		finding.What = "--no-verify in branch." + f.Repo().Branch + ".mergeOptions" + finding.What
		finding.Do, finding.Add = "Let the hook run, and fix what it reports:", []string{"--verify"}
		findings = append(findings, finding)
	}
	return findings, f.Err()
}

// skippingOverrides judges the config that is on the command line, or that in the environment.
func skippingOverrides(f *facts.Facts, commandLine bool) []Finding {
	var findings []Finding
	var culprits, harmless []argv.Part
	if len(f.Suspects()) > 0 {
		culprits = f.Unskipped().Taken
	}
	if mine := onCommandLine(culprits, commandLine); len(mine) > 0 {
		findings = append(findings, skipping(mine, f.Lost(f.Without(argv.Minus(culprits, mine)))))
	}
	for _, part := range argv.Minus(onCommandLine(f.Inv.Overrides(), commandLine), culprits) {
		if gates := f.Running(gatesWithKey(f, part.Key)); len(gates) > 0 {
			findings = append(findings, skipping([]argv.Part{part}, gates))
		} else if plainlyOff(part.Key, part.Value, part.Bare) && len(findings) == 0 {
			harmless = append(harmless, part)
		}
	}
	return append(findings, inert(f, harmless)...)
}

// gatesWithKey returns the gates whose manager takes a key of git's config for an off switch.
func gatesWithKey(f *facts.Facts, key string) []hooks.Gate {
	var gates []hooks.Gate
	for i := range hooks.Managers {
		if manager := &hooks.Managers[i]; slices.Contains(manager.Keys, key) {
			gates = append(gates, managerGates(f, manager)...)
		}
	}
	return gates
}

// plainlyOff recognises settings that have no other purpose than to turn hooks off.
func plainlyOff(key, value string, bare bool) bool {
	_, hookField := git.Subsection(key, "hook")
	return !bare && (key == hooks.PathKey && (value == "" || files.Same(value, os.DevNull)) ||
		hookField == "enabled" && !git.IsTrue(value))
}

// skippingWrite refuses only the plain cases. Others need no prediction: husky, for one, names
// its folder before it makes it. The latch judges what they lead to.
func skippingWrite(f *facts.Facts, write argv.ConfigWrite) []Finding {
	scope := writeScope(f)
	if scope == "" {
		return nil
	}
	configured := f.Configured()
	var lost []hooks.Gate
	if _, setting := git.Subsection(write.Key, "branch"); setting == "mergeoptions" && facts.MergeOptions(write.Value).Off("verify") {
		lost = hooks.For(configured.Gates, hooks.MergeEvents)
	} else if plainlyOff(write.Key, write.Value, false) {
		after := configured.Config.With(git.Entry{Scope: scope, Key: write.Key, Value: write.Value})
		lost = hooks.Lost(configured.Gates, configured.Place.Gates(after))
	}
	if len(lost) == 0 {
		return nil
	}
	return []Finding{{
		What:  fmt.Sprintf("setting %s to %q would turn off this repository's %s", write.Key, write.Value, hookNames(lost)),
		Why:   "The setting would last, and skip these checks for everyone who works here after you.",
		Do:    "Leave it as it is, and fix what the hook reports.",
		Stuck: "If the hook is broken",
	}}
}

// writeScope returns the scope that a config write lands in, or "" for some other file.
func writeScope(f *facts.Facts) string {
	for _, scope := range []string{"system", "global", "worktree", "local"} {
		if f.Inv.On(scope) {
			return scope
		}
	}
	file := cmp.Or(f.Inv.Value("file"), f.Inv.Env.Get("GIT_CONFIG"))
	if file == "" || files.Same(files.Resolve(f.Inv.Dir(f.Dir), file), f.Repo().CommonDir+"/config") {
		return "local"
	}
	return ""
}
