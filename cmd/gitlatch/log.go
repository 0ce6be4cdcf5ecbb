package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/audit/review"
	"gitlatch/internal/sys/files"
)

func logCommand() *cli.Command {
	return &cli.Command{
		Name:      "log",
		Usage:     "list the calls on record, or tell the story of one call or commit",
		ArgsUsage: "[EVENT|COMMIT] [FILE|FOLDER...]",
		Description: "With EVENT, shows that record and the calls around it in its agent's run.\n" +
			"With COMMIT, says who made it, which hooks passed it, and any exception.\n" + sourcesHelp +
			"\n\nExample:\n   gitlatch log --since 2h --verdict refuse",
		Flags: append(selectionFlags(),
			&cli.StringSliceFlag{Name: "verdict", Usage: "only this `VERDICT`: " + strings.Join(verdicts, ", ")},
			&cli.StringSliceFlag{Name: "rule", Usage: "only calls that the guard or rule `ID` had something to say about"},
			&cli.BoolFlag{Name: "all", Usage: "add the read-only calls that passed, and doctor's trials"},
			&cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: "keep printing calls as they are logged"},
			&cli.BoolFlag{Name: "json", Usage: "print the records as JSON Lines"}),
		HideHelpCommand: true,
		Action:          showLog,
	}
}

var verdicts = []string{audit.Refuse, audit.Strip, audit.Snapshot, audit.Observe, audit.Granted, audit.Gap, audit.Pass}

func showLog(c *cli.Context) error {
	paths, event := c.Args().Slice(), ""
	if first := c.Args().First(); first != "" && first != "-" && !read.Reads(first) && !files.Exists(first) {
		paths, event = paths[1:], first
	}
	s, err := selectRecords(c, paths)
	if err != nil {
		return err
	}
	s.filter.Verdicts, s.filter.Rules = c.StringSlice("verdict"), c.StringSlice("rule")
	for _, verdict := range s.filter.Verdicts {
		if !slices.Contains(verdicts, verdict) {
			return fmt.Errorf("%q is no verdict: choose from %s", verdict, strings.Join(verdicts, ", "))
		}
	}
	out := bufio.NewWriter(os.Stdout)
	table := review.NewTable(out, review.StyleOf(os.Stdout), c.Bool("json"))
	switch {
	case event != "" && c.Bool("follow"):
		return errors.New("give an event or --follow, not both")
	case slices.Contains(paths, "-") && (event != "" || c.Bool("follow")):
		return errors.New("an event and --follow read the log more than once: name a file, not standard input")
	case event != "":
		err = showEvent(s, table, event, c.Bool("all"))
	default:
		err = listRecords(s, table, c.Bool("all"), c.Bool("follow"))
	}
	return errors.Join(err, out.Flush())
}

func listRecords(s *selection, table *review.Table, all, follow bool) error {
	trials := slices.Contains(s.filter.Agents, audit.Doctor)
	for s.reader.Growing = follow; ; time.Sleep(250 * time.Millisecond) {
		err := s.read(func(r *audit.Record, line []byte) {
			if (all || !r.Routine() && (r.Agent != audit.Doctor || trials)) && s.filter.Match(r) {
				table.Add(r, line)
			}
		})
		if err == nil && !follow && table.Empty() && !table.JSON {
			fmt.Fprintln(os.Stderr, "gitlatch: no calls to show")
		}
		err = errors.Join(err, table.Flush())
		if err != nil || !follow {
			return err
		}
	}
}

func showEvent(s *selection, table *review.Table, id string, all bool) error {
	event, line, err := s.reader.Find(id)
	s.finish()
	if err != nil {
		return err
	}
	if event == nil {
		return showCommit(s, table, id)
	}
	if table.JSON {
		table.Add(event, line)
		return table.Flush()
	}
	s.reader.Since, s.reader.Until = event.Time.AddDate(0, 0, -1), event.Time.AddDate(0, 0, 1)
	s.reader.Rewind()
	around := review.Around{Event: event}
	err = s.read(func(r *audit.Record, _ []byte) {
		if r.ID == event.ID || r.Parent == event.ID || r.ID == event.Parent || (all || !r.Routine()) && read.SameRun(event, r) {
			around.Add(r)
		}
	})
	return errors.Join(err, around.Print(table))
}

// showCommit takes the beginning of an id, or any name that the repository here has for a commit.
func showCommit(s *selection, table *review.Table, name string) error {
	const shortestID = 4
	story := review.Story{Commit: strings.ToLower(name)}
	call := s.shim.Open(requestHere("git"))
	resolved := ""
	if call.Repo() != nil {
		resolved, _ = call.Git.Output("rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	}
	if resolved != "" {
		story.Commit = strings.TrimSpace(resolved)
	}
	s.reader.Rewind()
	if err := s.read(story.Add); err != nil {
		return err
	}
	switch ids := story.IDs(); {
	case len(ids) == 0 && resolved != "":
		return cli.Exit(fmt.Sprintf("the log says nothing of commit %.12s: no call on record made, checked or pushed it", story.Commit), 1)
	case len(ids) == 0 || len(story.Commit) < shortestID:
		return cli.Exit(fmt.Sprintf("no event, commit, file or folder %q", name), 1)
	case len(ids) > 1:
		return fmt.Errorf("%s begins the ids of %d commits: give more of it", name, len(ids))
	}
	s.reader.Rewind()
	return errors.Join(s.read(story.AddRelated), story.Print(table))
}
