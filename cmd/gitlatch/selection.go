package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"gitlatch/internal/audit/read"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
)

const sourcesHelp = "Reads the local log and its spools, or the files, folders and .gz archives that are named."

// selection is the records that log, stats and report were asked about.
type selection struct {
	shim   *shim.Shim
	reader read.Reader
	filter read.Filter

	nextProgress      time.Time
	progressShown     bool
	damaged, problems int // how many have been warned of
}

func selectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "since", Usage: "only from `TIME` on: an age (90m, 2d, 1w), a date, or a date and time"},
		&cli.StringFlag{Name: "until", Usage: "only before `TIME`"},
		&cli.StringSliceFlag{Name: "repo", Usage: "only in and below `FOLDER`, or in repositories of that name or remote"},
		&cli.StringSliceFlag{Name: "agent", Usage: "only the agent `NAME`; \"none\" means people and scripts"},
		&cli.StringSliceFlag{Name: "session", Usage: "only the agent session whose id begins with `ID`"},
	}
}

// selectRecords works with a broken policy too: that is when the log is wanted.
func selectRecords(c *cli.Context, paths []string) (*selection, error) {
	install, err := shim.Load()
	if err != nil {
		return nil, err
	}
	s := &selection{shim: install, filter: read.Filter{Agents: c.StringSlice("agent"), Sessions: c.StringSlice("session")}}
	for flag, bound := range map[string]*time.Time{"since": &s.filter.Since, "until": &s.filter.Until} {
		if c.IsSet(flag) {
			*bound, err = read.ParseTime(c.String(flag), time.Now())
			if err != nil {
				return nil, fmt.Errorf("--%s: %w", flag, err)
			}
		}
	}
	if !s.filter.Until.IsZero() && !s.filter.Since.Before(s.filter.Until) {
		return nil, fmt.Errorf("--since %s is not before --until %s", c.String("since"), c.String("until"))
	}
	here, _ := os.Getwd()
	for _, repo := range c.StringSlice("repo") {
		s.filter.Repos = append(s.filter.Repos, cmp.Or(read.RemoteName(repo), filepath.Clean(repo)))
		if real, err := filepath.EvalSymlinks(files.Resolve(here, repo)); err == nil {
			s.filter.Repos = append(s.filter.Repos, real)
		}
	}
	s.reader = read.Reader{Paths: paths, Dir: install.Install.LogDir, Here: here, Since: s.filter.Since, Until: s.filter.Until}
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		s.reader.Progress = s.progress
	}
	return s, nil
}

// describe returns the options that narrow the selection, with ages as the times that they meant.
func (s *selection) describe(c *cli.Context) string {
	var options []string
	for i, bound := range []time.Time{s.filter.Since, s.filter.Until} {
		if !bound.IsZero() {
			options = append(options, []string{"--since", "--until"}[i], bound.Format(time.RFC3339))
		}
	}
	for _, flag := range []string{"repo", "agent", "session"} {
		for _, value := range c.StringSlice(flag) {
			options = append(options, "--"+flag, text.Quote(value))
		}
	}
	return strings.Join(options, " ")
}

func (s *selection) read(visit read.Visit) error {
	defer s.finish()
	return s.reader.Read(visit)
}

// progress stays quiet during a short read.
func (s *selection) progress(done, total int64) {
	now := time.Now()
	if s.nextProgress.IsZero() {
		s.nextProgress = now.Add(500 * time.Millisecond)
	} else if now.After(s.nextProgress) {
		s.nextProgress, s.progressShown = now.Add(100*time.Millisecond), true
		fmt.Fprintf(os.Stderr, "\rgitlatch: read %d of %d MB", done>>20, max(done, total)>>20)
	}
}

// finish wipes the progress line, and tells of what could not be read.
func (s *selection) finish() {
	if s.progressShown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	s.nextProgress, s.progressShown = time.Time{}, false
	const mostProblems = 3 // another user's files make one for each day
	problems := s.reader.Problems[s.problems:]
	for _, problem := range problems[:min(len(problems), mostProblems)] {
		warn("not read in full: " + problem)
	}
	if len(problems) > mostProblems {
		warn("not read in full: " + text.Count(len(problems)-mostProblems, "more file"))
	}
	if s.reader.Damaged > s.damaged {
		warn(fmt.Sprintf("skipped %s, the first in %s", text.Count(s.reader.Damaged, "damaged line"), s.reader.FirstDamaged))
	}
	s.damaged, s.problems = max(s.damaged, s.reader.Damaged), len(s.reader.Problems)
}
