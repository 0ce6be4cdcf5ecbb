package shim

import (
	"errors"
	"slices"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
	"gitlatch/shim/launch"
)

// call is a plan that is being carried out.
type call struct {
	*Ruling
	attempt *audit.Record
	relay   *launch.Relay
	start   facts.Start
}

// prepare writes what has to be there before git starts. Trouble with that may overturn the ruling.
func prepare(ruling *Ruling, attempt *audit.Record) *call {
	c, f := &call{Ruling: ruling, attempt: attempt}, ruling.Facts
	if update, due := f.LatchUpdate(); due {
		if err := update.Apply(f.Unskipped().Repo); err != nil {
			f.Warn("this repository's hooks could not be latched, so their loss would go unnoticed: " + err.Error())
		}
	}
	c.saveSnapshot()
	if c.Waits {
		c.start = f.Start()
	}
	if c.RelayFolder != "" && c.Verdict != audit.Refuse {
		if err := c.openRelay(); err != nil {
			c.Call = c.Stripped
			c.overturn(guard.Trouble("install", "gitlatch could not set up its check of this call", err, "make the temporary folder writable"))
		}
	}
	return c
}

func (c *call) cleanUp() {
	if c.relay != nil {
		c.relay.Close()
	}
}

// recordOutcome logs how git ended, and what it made or published.
func (s *Shim) recordOutcome(c *call, ending launch.Ending) {
	attempt := c.attempt
	outcome := &audit.Record{
		V: attempt.V, Release: attempt.Release, ID: audit.NewID(), Time: time.Now(), Parent: attempt.ID,
		Source: attempt.Source, Verdict: audit.Outcome, Argv: []string{"git", attempt.Command}, Command: attempt.Command,
		Cwd: attempt.Cwd, Repo: attempt.Repo, Remote: attempt.Remote, Branch: attempt.Branch, Policy: attempt.Policy,
		PID: attempt.PID, PPID: attempt.PPID, UID: attempt.UID, User: attempt.User, Host: attempt.Host,
		Agent: attempt.Agent, Session: attempt.Session,
		Exit: &ending.Status, Signal: ending.Signal, DurationMS: ending.Took.Milliseconds(),
	}
	made, madeErr := c.Facts.Made(c.start)
	for _, commit := range made {
		outcome.Commits = append(outcome.Commits, commit.ID)
	}
	var pushedErr error
	outcome.Pushed, pushedErr = c.pushed(ending)
	problem := errors.Join(madeErr, pushedErr)
	if problem != nil {
		outcome.Notes = append(outcome.Notes, "the commits of this call are not known: "+problem.Error())
	}
	s.Answers.Forget()
	if err := s.Log().Write(outcome); err != nil && len(c.Facts.Warnings) == 0 {
		say("warning: the outcome of this call is not on record: " + err.Error())
	}
}

// pushed returns the tips that a push published. If it failed for some refs, the others show in the remote-tracking ones.
func (c *call) pushed(ending launch.Ending) ([]string, error) {
	var updates []git.Update
	var err error
	switch {
	case c.relay != nil:
		updates, err = git.ParseUpdates(c.relay.Offered())
	case c.Call.Is("send-pack"):
		updates = c.start.Sending
	}
	var tips []string
	for _, update := range updates {
		if update.New != "" {
			tips = append(tips, update.New)
		}
	}
	slices.Sort(tips)
	tips = slices.Compact(tips)
	if ending.Status == 0 || len(tips) == 0 {
		return tips, err
	}
	out, err := c.Facts.Git.Output("for-each-ref", "--format=%(objectname)", "refs/remotes")
	tracked := git.Split(out, "\n")
	slices.Sort(tracked)
	return slices.DeleteFunc(tips, func(tip string) bool {
		_, landed := slices.BinarySearch(tracked, tip)
		return !landed
	}), err
}
