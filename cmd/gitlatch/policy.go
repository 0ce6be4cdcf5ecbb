package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/rules"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
	"gitlatch/shim/guard"
)

func policyCommand() *cli.Command {
	return &cli.Command{
		Name:        "policy",
		Usage:       "validate the policy, run its rules' examples, and print each setting with its source",
		Description: "In a repository it includes the .gitlatch.toml of the work tree and of HEAD.\n\nExample:\n   gitlatch policy",
		Before:      atMost(0),
		Action: func(*cli.Context) error {
			if err := showPolicy(); err != nil {
				return cli.Exit(err, 1)
			}
			return nil
		},
	}
}

func showPolicy() error {
	s, err := load()
	if err != nil {
		return err
	}
	call := s.Open(requestHere("git"))
	s.Validate = rules.Validate
	if err := errors.Join(rules.Validate(s.Policy), call.LoadPolicy(), call.Err()); err != nil {
		return err
	}
	policy := call.Policy
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(key, value, source string) { fmt.Fprintf(table, "%s = %s\t%s\n", key, value, text.Escape(source)) }
	for _, setting := range policy.Settings() {
		row(setting.Key, setting.Value, setting.Source)
	}
	ruleRow := func(table string, rule config.Advice, source string) {
		if policy.Observing && rule.Mode != config.Observe {
			rule.Mode, source = config.Observe, source+`, under mode = "observe"`
		}
		row(table+rule.ID, fmt.Sprintf("%q", rule.Mode), source)
	}
	for _, rule := range policy.Rules {
		ruleRow("rule.", rule.Advice, rule.Origin.File())
	}
	for _, rule := range policy.Commands {
		ruleRow("command.", rule.Advice, rule.Origin.File())
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, file := range call.RepoPolicies {
		for _, setting := range policy.Overruled(file) {
			warn(fmt.Sprintf("%s: %s = %s has no effect: a repository can only tighten", setting.Source, setting.Key, setting.Value))
		}
	}
	return runExamples(s, policy)
}

// runExamples leaves out HEAD's rules, which an edit of the work tree's file cannot fix.
func runExamples(s *shim.Shim, policy *config.Policy) error {
	set, err := rules.Compile(policy.Rules)
	if err != nil {
		return err
	}
	var problems []error
	count := 0
	run := func(advice config.Advice, origin config.Origin, fires func(string) bool) {
		for key, examples := range map[string][]string{"match": advice.Match, "not_match": advice.NotMatch} {
			for _, example := range examples {
				count++
				if !strings.HasPrefix(origin.File(), "HEAD:") && fires(example) != (key == "match") {
					problems = append(problems, origin.Errorf(key, "rule %s fails its %s example %q", advice.ID, key, example))
				}
			}
		}
	}
	for i, rule := range policy.Rules {
		run(rule.Advice, rule.Origin, func(example string) bool { return set.Fires(i, example) })
	}
	for _, rule := range policy.Commands {
		run(rule.Advice, rule.Origin, func(example string) bool {
			words, _ := argv.Split(strings.TrimSpace(example))
			if !namesGit(words) {
				words = append([]string{"git"}, words...)
			}
			_, banned := guard.Breaks(s.Open(requestHere(words...)), rule)
			return banned
		})
		words := append([]string{"git"}, strings.Fields(rule.Subcommand)...)
		if inv := s.Open(requestHere(words...)).Inv; strings.HasSuffix(rule.Origin.File(), config.RepoFile) && inv.AlwaysReadOnly() {
			warn(rule.Origin.Errorf("subcommand", "rule %s never fires: read-only calls meet only the installed policy", rule.ID).Error())
		}
	}
	if len(problems) == 0 {
		printf("the policy is valid, and %s passed", text.Count(count, "example"))
	}
	return errors.Join(problems...)
}
