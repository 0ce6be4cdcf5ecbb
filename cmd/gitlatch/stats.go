package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review"
	"gitlatch/internal/audit/review/coverage"
	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/sys/files"
)

func statsCommand() *cli.Command {
	return &cli.Command{
		Name:            "stats",
		Usage:           "count what fired, what followed each refusal, and what went round the shim",
		ArgsUsage:       "[FILE|FOLDER...]",
		Description:     sourcesHelp + "\n\nExample:\n   gitlatch stats --since 1w",
		Flags:           append(selectionFlags(), &cli.BoolFlag{Name: "json", Usage: "print the counters as JSON"}),
		HideHelpCommand: true,
		Action:          showStats,
	}
}

func showStats(c *cli.Context) error {
	s, err := selectRecords(c, c.Args().Slice())
	if err != nil {
		return err
	}
	// Collect seldom while the heap is small, and often enough to stay under 100 MB when it is not.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(72 << 20)
	summary, err := s.summarize(stats.NewTally(&s.filter), func(*audit.Record) {})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	if !c.Bool("json") {
		review.Summary(out, review.StyleOf(os.Stdout), summary)
	} else if encoded, err := json.MarshalIndent(summary, "", "  "); err != nil {
		return err
	} else {
		fmt.Fprintln(out, review.SafeJSON(encoded))
	}
	return out.Flush()
}

// summarize reads the selection into a tally, and hands each record that counts to counted.
func (s *selection) summarize(tally *stats.Tally, counted func(*audit.Record)) (*stats.Summary, error) {
	var calls coverage.Calls
	s.reader.Since = s.reader.Since.Add(-coverage.Lookback)
	err := s.read(func(r *audit.Record, _ []byte) {
		if s.covers() {
			calls.Add(r)
		}
		if tally.Add(r) {
			counted(r)
		}
	})
	if err != nil {
		return nil, err
	}
	summary := tally.Summarize(s.inspectRepos(&calls))
	summary.Damaged, summary.Unreadable = s.reader.Damaged, s.reader.Problems
	return summary, nil
}

// covers reports whether coverage is checked. Named logs may be another machine's, where the
// same path is another repository, so they need --repo.
func (s *selection) covers() bool { return len(s.reader.Paths) == 0 || len(s.filter.Repos) > 0 }

// inspectRepos returns the rules in force and the coverage, for the repositories that are at hand.
func (s *selection) inspectRepos(calls *coverage.Calls) (rules []string, covered *coverage.Result) {
	for _, guard := range config.Guards {
		rules = append(rules, guard.ID)
	}
	rules = append(rules, ruleIDs(s.shim.Policy)...)
	dirs := slices.Concat(calls.Repos(), s.filter.Repos, []string{s.reader.Here})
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
		if rules = append(rules, ruleIDs(call.Policy)...); !s.covers() {
			continue
		}
		result, err := calls.Check(call.Git, call.Repo().Root(), &s.filter, s.reader.Began)
		if err != nil {
			warn("coverage is unknown in " + dir + ": " + err.Error())
		}
		if covered == nil {
			covered = &coverage.Result{Gaps: []coverage.Gap{}}
		}
		covered.Add(result)
	}
	return rules, covered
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
