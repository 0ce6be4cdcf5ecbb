package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"gitlatch/config"
	"gitlatch/internal/rules"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "run the commit rules on what is staged, or on a range of commits",
		ArgsUsage: "[BASE..TIP]",
		Description: "Exits 1 if a rule refuses, and 2 if it cannot check. A range is judged by its net change, " +
			"and by the base's rules too.\n\nExample:\n   gitlatch check --format json HEAD~1..HEAD",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: "text", Usage: "print as text, json, github or sarif"},
			&cli.IntFlag{Name: "history", Usage: "replay the last `N` commits, and count the firings of each rule"},
		},
		Before: atMost(1),
		Action: check,
	}
}

func check(c *cli.Context) error {
	format := c.String("format")
	if !slices.Contains(rules.Formats, format) {
		return fmt.Errorf("the format is %q, want one of %q", format, rules.Formats)
	}
	s, call, err := repoHere()
	if err != nil {
		return err
	}
	// A check that finds nothing because it could read no rules must not pass.
	s.Validate = rules.Validate
	if err := call.LoadPolicy(); err != nil && len(call.RepoPolicies) == 0 {
		return err
	} else if err != nil {
		warn("a copy of this repository's policy is not in force: " + err.Error())
	}
	if c.IsSet("history") {
		if c.Args().Present() || c.Int("history") < 1 || format != "text" && format != "json" {
			return errors.New("--history takes a count of commits and no range, and prints text or json")
		}
		return replay(call, c.Int("history"), format == "json")
	}
	policy, retry := call.Policy, "Change these, stage the change, and run the check again."
	change, err := rules.Staged(call.Git, call.Repo())
	if c.Args().Present() {
		var base string
		if change, base, err = rules.Range(call.Git, call.Repo(), c.Args().First()); err == nil && change.Tip == "" {
			policy = config.Default() // no commits, so nothing to find
		} else if err == nil {
			policy, err = withRulesAt(call, change.Tip, append(change.Bases, base)...)
		}
		retry = "Change these in a further commit."
	}
	if err != nil {
		return err
	}
	set, err := rules.Compile(policy.Rules)
	if err != nil {
		return err
	}
	firings, err := set.Check(call.Git, change)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	if err := cmp.Or(rules.Write(out, format, set, firings, retry), out.Flush(), writeStepSummary(format, firings)); err != nil || !rules.Refuses(firings) {
		return err
	}
	return errReported
}

// withRulesAt adds the rules of other commits. A base may be what the tip repairs.
func withRulesAt(call *facts.Facts, tip string, bases ...string) (*config.Policy, error) {
	policy := call.Policy
	for _, commit := range slices.Compact(append([]string{tip}, bases...)) {
		file, err := call.PolicyAt(commit)
		if err != nil && commit == tip {
			return nil, err
		} else if err != nil {
			warn(err.Error())
		} else if file != nil {
			policy = policy.With(file)
		}
	}
	return policy, nil
}

func writeStepSummary(format string, firings []rules.Firing) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if format != "github" || path == "" || len(firings) == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(rules.WriteSummary(file, firings), file.Close())
}

// replay shows an author what the rules would have refused.
func replay(call *facts.Facts, count int, asJSON bool) error {
	type tally struct {
		Rule     string `json:"rule"`
		Commits  int    `json:"commits"`
		Findings int    `json:"findings"`
		Latest   string `json:"latest,omitempty"`
	}
	changes, err := rules.History(call.Git, call.Repo(), count)
	set, problem := rules.Compile(call.Policy.Rules)
	if err = cmp.Or(err, problem); err != nil {
		return err
	}
	tallies, byID := []*tally{}, map[string]*tally{}
	for _, rule := range call.Policy.Rules {
		if byID[rule.ID] == nil {
			byID[rule.ID] = &tally{Rule: rule.ID}
			tallies = append(tallies, byID[rule.ID])
		}
	}
	for _, change := range changes {
		firings, err := set.Check(call.Git, change)
		if err != nil {
			return err
		}
		for _, firing := range firings {
			t := byID[firing.Rule.ID]
			t.Commits, t.Findings = t.Commits+1, t.Findings+firing.Count
			for place := range firing.All {
				t.Latest = cmp.Or(t.Latest, fmt.Sprintf("%.10s %s", change.Tip, place))
				break
			}
		}
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"commits": len(changes), "rules": tallies})
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\tCOMMITS\tFINDINGS\tLATEST")
	for _, t := range tallies {
		fmt.Fprintf(table, "%s\t%d of %d\t%d\t%s\n", t.Rule, t.Commits, len(changes), t.Findings, text.Escape(t.Latest))
	}
	return table.Flush()
}
