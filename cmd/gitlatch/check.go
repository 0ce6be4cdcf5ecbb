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
		Description: "Exits 1 if a rule refuses, and 2 if it cannot check. A range is judged as a push would be, " +
			"and by the base's rules too.\n\nExample:\n   gitlatch check --format json HEAD~1..HEAD",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: "text", Usage: "print as text, json, github or sarif"},
			&cli.StringFlag{Name: "branch", Usage: "have branch rules judge `NAME`, which a CI checkout does not know"},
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
	call.Git.Online = true // the range of a partial clone in CI is all on the remote, and must be read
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
	policy, work, tip, err := whatToCheck(call, c.Args().First())
	if err != nil {
		return err
	}
	if c.String("branch") != "" {
		work.Branches = []string{c.String("branch")}
	}
	set, firings, err := applyRules(call, policy, work)
	if err != nil {
		return err
	}
	if policy.Observing {
		for i := range firings {
			firings[i].Rule.Mode = config.Observe
		}
	}
	advice := "Fix this, stage any change, and run the check again."
	if tip != "" {
		advice = rules.AfterRange(work, tip, call.Repo().Head, firings)
	}
	out := bufio.NewWriter(os.Stdout)
	if err := cmp.Or(rules.Write(out, format, set, firings, advice), out.Flush(), writeStepSummary(format, firings)); err != nil || !rules.Refuses(firings) {
		return err
	}
	return errReported
}

// whatToCheck returns the staged work, or that of a range and its tip.
func whatToCheck(call *facts.Facts, revisions string) (policy *config.Policy, work rules.Work, tip string, err error) {
	if revisions == "" {
		work, err = rules.Staged(call.Git, call.Repo())
		return call.Policy, work, "", err
	}
	work, ends, err := rules.Range(call.Git, call.Repo(), revisions)
	if err != nil || len(ends) == 0 {
		return call.Policy, work, "", err
	}
	policy, err = withRulesAt(call, ends[0], ends[1:]...)
	if err != nil {
		return nil, work, "", err
	}
	if slices.ContainsFunc(policy.Rules, func(r config.Rule) bool { return r.On == config.OnBranch }) {
		work.Branches, err = rules.Unpushed(call.Git, revisions)
	}
	return policy, work, ends[0], err
}

func applyRules(call *facts.Facts, policy *config.Policy, work rules.Work) (*rules.Set, []rules.Firing, error) {
	set, err := rules.Compile(policy.Rules)
	err = cmp.Or(call.Err(), err)
	if err != nil {
		return nil, nil, err
	}
	work.IsDraft = policy.IsDraft
	firings, err := set.Check(call.Git, work)
	return set, firings, err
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
		onBranch bool
	}
	work, err := rules.History(call.Git, call.Repo(), count)
	if err != nil {
		return err
	}
	_, firings, err := applyRules(call, call.Policy, work)
	if err != nil {
		return err
	}
	tallies, byID := []*tally{}, map[string]*tally{}
	for _, rule := range call.Policy.Rules {
		if byID[rule.ID] == nil {
			byID[rule.ID] = &tally{Rule: rule.ID, onBranch: rule.On == config.OnBranch}
			tallies = append(tallies, byID[rule.ID])
		}
	}
	for _, firing := range firings {
		commits := map[string]bool{}
		for _, finding := range firing.Findings {
			commits[finding.Commit] = true
		}
		delete(commits, "")
		latest := firing.Findings[0]
		latest.Lasting = true // so that its commit is named
		t := byID[firing.Rule.ID]
		t.Commits, t.Findings, t.Latest = len(commits), len(firing.Findings), latest.String()
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"commits": len(work.Commits), "rules": tallies})
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\tCOMMITS\tFINDINGS\tLATEST")
	for _, t := range tallies {
		share := fmt.Sprint(t.Commits, " of ", len(work.Commits))
		if t.onBranch {
			share = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", t.Rule, share, t.Findings, text.Escape(t.Latest))
	}
	return table.Flush()
}
