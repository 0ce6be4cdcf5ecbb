package shim

import (
	"fmt"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/hooks"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
	"gitlatch/shim/launch"
)

// Snapshots returns those of a call's repository. A checkpoint repository's are kept with the
// project, since that is where the user runs gitlatch undo.
func Snapshots(f *facts.Facts) snapshot.Store {
	store := snapshot.Store{Repo: f.Repo(), Git: f.Git, Limits: f.Policy.Snapshots}
	if f.IsCheckpoint() {
		store.Keeper, _ = f.Git.In(f.Repo().WorkTree).StartRepo("").Wait()
	}
	return store
}

// hold takes hold of the work that the call could destroy, or else refuses the call.
func (c *call) hold() {
	f := c.Facts
	if f.KnownRepo() != nil && !f.Inv.ReadOnly() {
		for _, one := range Snapshots(f).Tidy() {
			say(fmt.Sprintf("%s was killed; saved %s; to restore: %sgitlatch undo %s", one.Command, one.Summary, undoPlace(f), one.ID))
		}
	}
	if !c.Holds || f.Err() == nil && f.Repo() == nil {
		return
	}
	mode := f.Mode(config.Discard)
	held, err := c.tryHold(mode)
	switch {
	case err != nil && mode == config.Observe:
		f.Warn("what this call destroys will not be on record: " + err.Error())
	case err != nil && f.Inv.Is("commit"):
		f.Warn("edits that a hook sets aside are not held: " + err.Error())
	case err != nil && f.Err() != nil:
		c.overturn(guard.Unanswered(config.Discard, err))
	case err != nil && (c.Grant != nil || claimGrant(f) != nil):
		f.Warn("this call runs as a person has allowed, and nothing is saved first: " + err.Error())
	case err != nil:
		trouble := guard.Trouble(config.Discard, "git "+f.Inv.Name()+" may destroy work, which could not be saved first", err, "")
		trouble.Do, trouble.Stuck = "Remove that cause, and run the command again.", "If you cannot"
		c.overturn(trouble)
	case held != nil && f.ByHook(): // the call that runs the hook is holding the same work
		held.Release()
	default:
		c.held = held
	}
}

func (c *call) tryHold(mode config.Mode) (*snapshot.Held, error) {
	f := c.Facts
	gitConfig := f.Config()
	if f.Err() != nil {
		return nil, f.Err()
	}
	// A commit writes no file, but its hook may hide edits for as long as it runs.
	if f.Inv.Is("commit") && len(hooks.For(f.Unskipped().Gates, []string{"pre-commit"})) == 0 {
		return nil, nil
	}
	var words []string
	for _, word := range audit.RedactArgs(f.Inv.Args[:min(len(f.Inv.Args), 40)]) {
		words = append(words, word)
	}
	return Snapshots(f).Hold(snapshot.Call{ID: c.attempt.ID, Command: "git " + text.Command(words...), Inv: f.Inv, Dir: f.Dir,
		Config: gitConfig, Reversible: mode == config.Refuse, Passing: mode == config.Observe})
}

// settle says what git has destroyed, and puts it on the record. If the call ends up refused, it changes the ending.
func (s *Shim) settle(c *call, ending *launch.Ending, record *audit.Record) {
	if c.held == nil {
		return
	}
	f, mode := c.Facts, c.Facts.Mode(config.Discard)
	loss := c.held.Settle(ending.Signal != 0)
	record.Notes = append(record.Notes, loss.Notes...)
	for _, note := range loss.Notes {
		if mode != config.Observe {
			say(note)
		}
	}
	if loss.Summary == "" {
		return
	}
	destroys := "git " + f.Inv.Name() + " would destroy " + loss.Summary
	switch {
	case loss.Unkept != nil:
		s.refuseAfter(c, ending, guard.Trouble(config.Discard, destroys+", which could not be saved, so the files are back in their places",
			loss.Unkept, "free some space, or make the git folder writable"))
		return
	case mode == config.Refuse && c.Grant == nil && claimGrant(f) == nil && s.takeBack(c, ending, loss, destroys):
		return
	case loss.Snapshot != nil:
		record.Snapshot = loss.Snapshot.ID
		say(fmt.Sprintf("saved %s; to restore: %sgitlatch undo %s", loss.Summary, undoPlace(f), loss.Snapshot.ID))
	}
	record.Rules = append(record.Rules, config.Discard)
	record.Notes = append(record.Notes, "git "+f.Inv.Name()+" destroyed "+loss.Summary)
}

// takeBack is the mode refuse. Only afterwards is it known that a call destroys work, so it is undone at once.
func (s *Shim) takeBack(c *call, ending *launch.Ending, loss snapshot.Loss, destroys string) (done bool) {
	s.Answers.Forget()
	if _, err := Snapshots(c.Facts).Undo(*loss.Snapshot, audit.NewID()); err != nil {
		say("the policy does not let git destroy work, but this could not be put back: " + err.Error())
		*ending = launch.Ending{Status: statusRefused, Took: ending.Took}
		return false
	}
	_ = loss.Snapshot.Drop() // one that stays is marked as restored
	s.refuseAfter(c, ending, guard.Discarding(c.Facts, destroys, loss.Stashable))
	return true
}

// refuseAfter logs and prints a refusal of a call that has run, and has been taken back.
func (s *Shim) refuseAfter(c *call, ending *launch.Ending, finding guard.Finding) {
	f := c.Facts
	record := audit.New(audit.SourceShim, f.Args, f.Dir, f.Env.Get)
	f.Event, f.Warnings, record.Parent = record.ID, nil, c.attempt.ID
	ruling := &Ruling{Facts: f, Plan: Plan{Verdict: audit.Refuse, Findings: []guard.Finding{finding}, Call: f.Inv}}
	s.announce(ruling, record)
	if ending.Signal == 0 {
		ending.Status = statusRefused
	}
}

// undoPlace returns what has to stand before gitlatch undo, if the caller's folder does not lead to the snapshot.
func undoPlace(f *facts.Facts) string {
	repo := f.Repo()
	_, inside := files.Within(repo.Root(), f.Dir)
	switch {
	case repo.WorkTree != "" && !files.Exists(repo.WorkTree+"/.git") && files.Exists(repo.WorkTree):
		return "GIT_DIR=" + text.Quote(repo.GitDir) + " "
	case !files.Exists(repo.Root()):
		return text.Command("cd", repo.Home()) + " && "
	case !inside:
		return text.Command("cd", repo.Root()) + " && "
	}
	return ""
}
