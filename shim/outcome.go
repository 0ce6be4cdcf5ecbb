package shim

import (
	"errors"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/receipt"
	"gitlatch/internal/snapshot"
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
	hooks   hooksAtStart
	held    *snapshot.Held
}

// prepare writes what has to be there before git starts. Trouble with that may overturn the ruling.
func prepare(ruling *Ruling, attempt *audit.Record) *call {
	c, f := &call{Ruling: ruling, attempt: attempt}, ruling.Facts
	if update, due := f.LatchUpdate(); due {
		if err := update.Apply(f.Unskipped().Repo); err != nil {
			f.Warn("this repository's hooks could not be latched, so their loss would go unnoticed: " + err.Error())
		}
	}
	c.hold()
	c.StoreReceipts()
	if c.Verdict != audit.Refuse {
		f.NoteHeldBefore()
	}
	if c.Verdict != audit.Refuse && facts.ForgetsArrivals(f.Inv) && f.KnownRepo() != nil && f.Repo().WorkTree != "" {
		_ = f.Ledger().NoteArrivals() // without them, a hook may run on work that needs none
	}
	if facts.MakesOrPublishes(f.Inv) && c.Waits {
		c.start = f.Start()
		c.hooks = lookAtHooks(f)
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
	if c.held != nil {
		c.held.Release()
	}
}

// recordOutcome logs how git ended, and what it made or published.
func (s *Shim) recordOutcome(c *call, ending *launch.Ending) {
	attempt := c.attempt
	outcome := &audit.Record{
		V: attempt.V, Release: attempt.Release, ID: audit.NewID(), Time: time.Now(), Parent: attempt.ID,
		Source: attempt.Source, Verdict: audit.Outcome, Argv: []string{"git", attempt.Command}, Command: attempt.Command,
		Cwd: attempt.Cwd, Repo: attempt.Repo, Remote: attempt.Remote, Branch: attempt.Branch, Policy: attempt.Policy,
		PID: attempt.PID, PPID: attempt.PPID, UID: attempt.UID, User: attempt.User, Host: attempt.Host,
		Agent: attempt.Agent, Session: attempt.Session,
		Exit: &ending.Status, Signal: ending.Signal, DurationMS: ending.Took.Milliseconds(),
	}
	s.settle(c, ending, outcome)
	if err := c.addCommits(outcome, *ending); err != nil {
		outcome.Notes = append(outcome.Notes, "not all is known about the commits of this call: "+err.Error())
	}
	s.Answers.Forget()
	if err := s.Log().Write(outcome); err != nil && len(c.Facts.Warnings) == 0 {
		say("warning: the outcome of this call is not on record: " + err.Error())
	}
}

// addCommits adds what the call has made or pushed to its outcome, and stores the receipts.
// A commit that gets none is checked at the push.
func (c *call) addCommits(outcome *audit.Record, ending launch.Ending) error {
	switch inv := c.Facts.Inv; {
	case !facts.MakesOrPublishes(inv):
		return nil
	case inv.Is("push", "send-pack"):
		updates, err := c.pushed(ending)
		for _, update := range updates {
			outcome.Pushed = append(outcome.Pushed, update.New)
		}
		outcome.Pushed = slices.Compact(slices.Sorted(slices.Values(outcome.Pushed)))
		c.Facts.NoteHeldAfter(nil, outcome.Pushed)
		outcome.Receipts = c.notePushed(updates)
		return err
	case inv.Is("commit") && ending.Status != 0: // if HEAD has moved, that was another process
		if ending.Status == 1 && c.Facts.HasNothingToCommit() {
			outcome.Notes = append(outcome.Notes, audit.NothingToCommit)
		}
		return nil
	}
	made, err := c.Facts.Made(c.start)
	if err != nil {
		return err
	}
	for _, commit := range made {
		outcome.Commits = append(outcome.Commits, commit.ID)
	}
	c.Facts.NoteHeldAfter(made, nil)
	receipts, err := c.receiptsFor(made)
	err = errors.Join(err, c.Facts.Err())
	if err == nil && len(receipts) > 0 {
		outcome.Receipts = receipt.Logged(receipts, "")
		err = c.Facts.Ledger().Store(receipts)
	}
	if c.hooks.Digest != "" {
		outcome.Unchecked = withoutReceipt(outcome.Commits, outcome.Receipts)
	}
	return err
}

// pushed returns the refs that a push has set. If it failed for some, the others show in the remote-tracking refs.
func (c *call) pushed(ending launch.Ending) (updates []git.Update, err error) {
	updates = c.start.Sending
	if c.relay != nil {
		updates, err = git.ParseUpdates(c.relay.Offered())
	}
	updates = slices.DeleteFunc(updates, func(update git.Update) bool { return update.New == "" })
	if ending.Status == 0 || len(updates) == 0 {
		return updates, err
	}
	out, err := c.Facts.Git.Output("for-each-ref", "--format=%(objectname) refs/heads/%(refname:lstrip=3)", "refs/remotes")
	tracked := slices.Sorted(strings.Lines(out))
	return slices.DeleteFunc(updates, func(update git.Update) bool {
		_, landed := slices.BinarySearch(tracked, update.New+" "+update.Ref+"\n")
		return !landed
	}), err
}
