package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review"
	"gitlatch/internal/audit/review/coverage"
	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

func statsCommand() *cli.Command {
	return &cli.Command{
		Name:        "stats",
		Usage:       "count what fired, what followed, and how commits were checked",
		ArgsUsage:   "[FILE|FOLDER...]",
		Description: sourcesHelp + "\n\nExample:\n   gitlatch stats --since 1w --fail-on tamper",
		Flags: append(selectionFlags(),
			&cli.StringSliceFlag{Name: "fail-on", Usage: "exit with 1 if a rule fired, or with `RULE[=COUNT]` that often"},
			&cli.BoolFlag{Name: "json", Usage: "print the counters as JSON"}),
		HideHelpCommand: true,
		Action:          showStats,
	}
}

func showStats(c *cli.Context) error {
	s, err := selectRecords(c, c.Args().Slice())
	if err != nil {
		return err
	}
	thresholds, err := parseThresholds(c.StringSlice("fail-on"))
	if err != nil {
		return err
	}
	// Collect seldom while the heap is small, and often enough to stay under 100 MB when it is not.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(76 << 20)
	summary, err := s.summarize(stats.NewTally(&s.filter))
	if err != nil {
		return err
	}
	if err := printSummary(summary, c.Bool("json")); err != nil {
		return err
	}
	return s.checkThresholds(thresholds, summary)
}

func printSummary(summary *stats.Summary, asJSON bool) error {
	out := bufio.NewWriter(os.Stdout)
	if !asJSON {
		review.Summary(out, review.StyleOf(os.Stdout), summary)
		return out.Flush()
	}
	encoded, err := json.MarshalIndent(summary, "", "  ")
	if err != nil {
		return err
	}
	fmt.Fprintln(out, review.SafeJSON(encoded))
	return out.Flush()
}

type threshold struct {
	rule  string
	count int
}

func parseThresholds(values []string) (thresholds []threshold, err error) {
	for _, value := range values {
		rule, number, hasCount := strings.Cut(value, "=")
		count := 1
		if hasCount {
			count, err = strconv.Atoi(number)
		}
		if err != nil || count < 1 || rule == "" {
			return nil, fmt.Errorf("--fail-on %q: give a rule's id, and maybe a count of 1 or more, as in skip-flag=3", value)
		}
		thresholds = append(thresholds, threshold{rule, count})
	}
	return thresholds, nil
}

// checkThresholds does not let a misspelt rule pass in silence. Named logs may come from
// repositories whose rules are not at hand, so there it only warns.
func (s *selection) checkThresholds(thresholds []threshold, summary *stats.Summary) error {
	var reached []string
	for _, limit := range thresholds {
		at := slices.IndexFunc(summary.Rules, func(rule *stats.Rule) bool { return rule.ID == limit.rule })
		unknown := fmt.Sprintf("--fail-on: no guard or rule at hand is called %q, and none of that name fired", limit.rule)
		switch {
		case at < 0 && len(s.reader.Paths) == 0:
			return errors.New(unknown)
		case at < 0:
			warn(unknown)
		case summary.Rules[at].Fired >= limit.count:
			reached = append(reached, limit.rule+" fired "+text.Count(summary.Rules[at].Fired, "time"))
		}
	}
	if len(reached) > 0 {
		return cli.Exit(text.List(reached), 1)
	}
	return nil
}

// summarize reads the selection into a tally, with the gaps in the repositories at hand.
func (s *selection) summarize(tally *stats.Tally) (*stats.Summary, error) {
	check := coverage.NewCheck()
	s.reader.Since = s.reader.Since.Add(-coverage.Lookback)
	err := s.read(func(r *audit.Record, line []byte) {
		if s.covers() {
			check.Add(r, line)
		}
		tally.Add(r, line)
	})
	if err != nil {
		return nil, err
	}
	rules := s.inspectRepos(check)
	gaps, err := check.Gaps(&s.reader, &s.filter, s.shim.Log())
	if err != nil {
		warn("the gaps are not on record: " + err.Error())
	}
	for _, gap := range gaps {
		tally.Add(gap, nil)
	}
	s.reader.Rewind() // frees the ids that it has seen
	summary, err := tally.Summarize(rules, check.Reflogs())
	if err != nil {
		return nil, err
	}
	summary.Damaged, summary.Unreadable = s.reader.Damaged, s.reader.Problems
	return summary, nil
}

// covers reports whether coverage is checked. Named logs may be another machine's, where the
// same path is another repository, so they need --repo.
func (s *selection) covers() bool { return len(s.reader.Paths) == 0 || len(s.filter.Repos) > 0 }

// inspectRepos reads the reflogs of the repositories that are at hand, and returns the rules in force.
func (s *selection) inspectRepos(check *coverage.Check) (rules []string) {
	for _, guard := range config.Guards {
		rules = append(rules, guard.ID)
	}
	rules = append(rules, ruleIDs(s.shim.Policy)...)
	dirs := slices.Concat(check.Repos(), s.filter.Repos, []string{s.reader.Here})
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		if !s.filter.InRepo(dir) || !files.Exists(dir) {
			continue
		}
		request := requestHere("git")
		request.Dir, request.Env = dir, request.Env.Unset("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
		call := s.shim.Open(request)
		if call.Repo() == nil {
			if files.Exists(dir + "/.git") {
				warn("coverage is unknown in " + dir + ": git will not read that repository for this user")
			}
			continue
		}
		_ = call.LoadPolicy() // gitlatch policy reports a broken file
		rules = append(rules, ruleIDs(call.Policy)...)
		if !s.covers() {
			continue
		}
		if err := check.ReadReflogs(call.Git, call.Repo().Root()); err != nil {
			warn("coverage is unknown in " + dir + ": " + err.Error())
		}
	}
	return rules
}

func ruleIDs(policy *config.Policy) (ids []string) {
	for _, rule := range policy.Rules {
		ids = append(ids, rule.ID)
	}
	for _, rule := range policy.Commands {
		ids = append(ids, rule.ID)
	}
	return ids
}
