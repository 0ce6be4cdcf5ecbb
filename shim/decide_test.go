package shim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/grant"
	"gitlatch/shim/guard"
	"gitlatch/shim/launch"
)

func policyOf(t *testing.T, text string) *config.Policy {
	path := filepath.Join(t.TempDir(), "policy.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	policy, err := config.LoadInstalled(path)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestDecide(t *testing.T) {
	const line = "commit -n -m x"
	call := argv.Parse(strings.Fields("git "+line), argv.Env{"HUSKY=0", "GIT_CONFIG_GLOBAL=/dev/null"})
	flag := guard.Finding{Rule: config.SkipFlag, SkipsHooks: true, Remove: call.Negations("verify")}
	inherited := guard.Finding{Rule: config.SkipEnv, SkipsHooks: true, Inherited: true, Remove: call.Variables("HUSKY")}
	hidesSigning := guard.Finding{Rule: config.Unsigned, Remove: call.Variables("GIT_CONFIG_GLOBAL")}
	stored := guard.Finding{Rule: config.SkipConfig, SkipsHooks: true}
	uninstalled := guard.Finding{Rule: config.UninstalledHook, SkipsHooks: true}
	rule := guard.Finding{Rule: "team", OwnMode: true, Mode: config.Refuse}
	trial := guard.Finding{Rule: "trial", OwnMode: true, Mode: config.Observe}
	with := func(findings ...guard.Finding) []guard.Finding { return findings }

	for _, test := range []struct {
		name, policy string
		in           Case
		verdict      string
		args, env    string // what git gets; env lists the names of the variables
		receipt      string
	}{
		{"nothing found", "", Case{}, audit.Pass, line, "HUSKY GIT_CONFIG_GLOBAL", audit.AtCommit},
		{"an inert finding", "", Case{Findings: with(guard.Finding{Rule: config.SkipFlag, Inert: true})}, audit.Pass, line, "HUSKY GIT_CONFIG_GLOBAL", audit.AtCommit},
		{"switches are stripped", "", Case{Findings: with(flag, inherited)}, audit.Strip, "commit -m x", "GIT_CONFIG_GLOBAL", audit.AtCommit},
		{"an agent retypes its own switch", "", Case{Findings: with(flag), Agent: true, CanRetype: true}, audit.Refuse, "", "", ""},
		{"but not one that it inherits", "", Case{Findings: with(inherited), Agent: true, CanRetype: true}, audit.Strip, line, "GIT_CONFIG_GLOBAL", audit.AtCommit},
		{"nothing to strip", "", Case{Findings: with(stored)}, audit.Refuse, "", "", ""},
		{"the strictest wins", "", Case{Findings: with(trial, flag, rule)}, audit.Refuse, "", "", ""},
		{"a rule on trial", "", Case{Findings: with(trial)}, audit.Observe, line, "HUSKY GIT_CONFIG_GLOBAL", audit.AtCommit},
		{"the policy lets it past", "guards.skip-flag = 'observe'", Case{Findings: with(flag, inherited)}, audit.Strip, line, "GIT_CONFIG_GLOBAL", audit.ByPolicy},
		{"people's modes", "people.guards.skip-flag = 'observe'", Case{Findings: with(flag)}, audit.Observe, line, "HUSKY GIT_CONFIG_GLOBAL", audit.ByPolicy},
		{"are not agents'", "people.guards.skip-flag = 'observe'", Case{Findings: with(flag), Agent: true}, audit.Strip, "commit -m x", "HUSKY GIT_CONFIG_GLOBAL", audit.AtCommit},
		{"observing covers rules", "mode = 'observe'", Case{Findings: with(flag, rule), Agent: true, CanRetype: true}, audit.Observe, line, "HUSKY GIT_CONFIG_GLOBAL", audit.ByPolicy},
		{"a draft earns no receipt", "", Case{Findings: with(flag), Draft: true}, audit.Observe, line, "HUSKY GIT_CONFIG_GLOBAL", ""},
		{"rules hold on a draft", "", Case{Findings: with(rule), Draft: true}, audit.Refuse, "", "", ""},
		{"uninstalled, for a person", "", Case{Findings: with(uninstalled)}, audit.Observe, line, "HUSKY GIT_CONFIG_GLOBAL", ""},
		{"uninstalled, for an agent", "", Case{Findings: with(uninstalled), Agent: true}, audit.Refuse, "", "", ""},
		{"the environment follows skip-env", "guards.unsigned = 'refuse'", Case{Findings: with(hidesSigning)}, audit.Strip, line, "HUSKY", audit.AtCommit},
		{"a grant", "", Case{Findings: with(flag, rule), Grant: &grant.Grant{}, RelayFolder: "/r", Nest: &launch.Nest{}}, audit.Granted, line, "HUSKY GIT_CONFIG_GLOBAL", audit.ByPerson},
		{"the relay", "", Case{RelayFolder: "/r"}, audit.Pass, line, "HUSKY GIT_CONFIG_GLOBAL GIT_CONFIG_PARAMETERS", audit.AtCommit},
		{"nesting", "", Case{Nest: &launch.Nest{}}, audit.Pass, line, "HUSKY GIT_CONFIG_GLOBAL GITLATCH_NEST GIT_EXEC_PATH PATH", audit.AtCommit},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.in.Call, test.in.Policy, test.in.InRepo = call, policyOf(t, test.policy), true
			plan := Decide(test.in)
			if plan.Verdict != test.verdict || plan.Receipt != test.receipt || plan.Waits != (test.verdict != audit.Refuse) {
				t.Fatalf("got %+v", plan)
			}
			var names []string
			for _, entry := range plan.Call.Env {
				name, _, _ := strings.Cut(entry, "=")
				names = append(names, name)
			}
			args, env := strings.Join(plan.Call.Args, " "), strings.Join(names, " ")
			if plan.Verdict != audit.Refuse && (args != test.args || env != test.env) {
				t.Fatalf("git gets %q with %q", args, env)
			}
		})
	}
}
