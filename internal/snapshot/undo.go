package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gitlatch/internal/git"
)

const undoCommand = "gitlatch undo "

// undo puts one snapshot back.
type undo struct {
	*state
	store    Store
	snapshot Snapshot
	held     *Held // what it overwrites
	notes    []string
}

// Undo restores a snapshot. What that overwrites becomes the snapshot newID. It returns what the
// user should know beyond that, and an error unless everything is back.
func (s Store) Undo(snapshot Snapshot, newID string) (notes []string, err error) {
	s = *cmp.Or(snapshot.inSubmodule, &s)
	st, err := s.readManifest(snapshot.dir)
	if err != nil {
		return nil, err
	}
	config, err := s.Git.StartConfig().Wait()
	if err != nil {
		return nil, err
	}
	u := &undo{state: st, store: s, snapshot: snapshot}
	u.held = s.newHold(Call{ID: newID, Command: undoCommand + snapshot.ID, Config: config})
	err = u.restoreRefs()
	for i, c := range u.checkouts {
		if failure := u.restoreCheckout(c, i); failure != nil {
			err = errors.Join(err, fmt.Errorf("%w; the saved files are in %s", failure, c.storage))
			break
		}
	}
	err = errors.Join(err, u.nameDetached(), u.settle())
	if err == nil {
		_ = snapshot.markRestored() // without the mark, the next undo takes this one again
	}
	return u.notes, err
}

func (u *undo) note(format string, args ...any) {
	u.notes = append(u.notes, fmt.Sprintf(format, args...))
}

// settle keeps what was overwritten. A plain undo passes over that snapshot if an earlier undo
// had only just put its content there.
func (u *undo) settle() error {
	loss := u.held.Settle(false)
	u.notes = append(u.notes, loss.Notes...)
	if loss.Unkept != nil {
		return fmt.Errorf("%s could not be saved, and stays: %w", loss.Summary, loss.Unkept)
	}
	if loss.Snapshot == nil {
		return nil
	}
	u.note("first saved %s as snapshot %s", loss.Summary, loss.Snapshot.ID)
	kept, err := u.store.readManifest(loss.Snapshot.dir)
	if err != nil {
		return err
	}
	restored := u.store.checkoutsOf(Snapshot.Restored)
	for _, c := range kept.checkouts {
		work, staged := c.candidates(func(_ string, e *entry) bool { return e.lost && e.work == saved })
		for _, other := range restored {
			c.dropSavedIn(other, work, staged)
		}
		if len(work)+len(staged) > 0 {
			return nil
		}
	}
	return loss.Snapshot.markRestored()
}

func run(client git.Client, args ...string) error { return feed(client, nil, args...) }

func feed(client git.Client, items []string, args ...string) error {
	_, err := client.With("--literal-pathspecs").Feed(git.Join(items, "\x00"), args...).Output()
	return err
}

func (u *undo) restoreRefs() error {
	client := inRepository(u.store.Git, u.gitDir)
	if err := unpack(client, u.snapshot.dir+commitsPack); err != nil || len(u.lostCommits()) == 0 {
		return err
	}
	if err := checkWhole(client, u.lostCommits()...); err != nil {
		return err
	}
	present, err := stashList(client)
	for _, s := range slices.Backward(u.stashes) {
		if err == nil && !slices.ContainsFunc(present, func(other stash) bool { return other.commit == s.commit }) {
			err = run(client, "update-ref", "--create-reflog", "-m", cmp.Or(s.subject, "gitlatch undo"), "refs/stash", s.commit)
		}
	}
	return cmp.Or(err, u.restoreBranches(client))
}

// restoreBranches never moves a branch that has taken an old one's name.
func (u *undo) restoreBranches(client git.Client) error {
	tips, err := branchTips(client)
	if err != nil {
		return err
	}
	var commands []string
	var settings [][]string
	for _, b := range u.branches {
		name := b.name
		if tips[name] != "" && tips[name] != b.commit {
			name += "-" + u.snapshot.ID
			u.note("%s is another branch now, so the old one is back as %s", b.name, name)
		}
		if name == "" || tips[name] == b.commit {
			continue
		}
		commands = append(commands, "create refs/heads/"+name, b.commit)
		if b.remote != "" {
			settings = append(settings, []string{"branch." + name + ".remote", b.remote}, []string{"branch." + name + ".merge", b.merge})
		}
	}
	err = feed(client, commands, "update-ref", "-m", "gitlatch undo", "-z", "--stdin")
	for _, setting := range settings {
		err = cmp.Or(err, run(client, "config", setting[0], setting[1]))
	}
	return err
}

// nameDetached gives a branch to the commits of a detached HEAD whose worktree has been made anew since.
func (u *undo) nameDetached() error {
	client := inRepository(u.store.Git, u.gitDir)
	for _, b := range u.branches {
		if b.name != "" || checkWhole(client, b.commit) != nil {
			continue
		}
		loose, err := client.Output("rev-list", "--ignore-missing", "-1", b.commit, "--not", "--all")
		if err == nil && loose != "" {
			name := "detached-" + b.commit[:12]
			err = run(client, "update-ref", "-m", "gitlatch undo", "refs/heads/"+name, b.commit, "")
			u.note("the commits of the detached HEAD are back as the branch %s", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *undo) restoreCheckout(c *checkout, number int) error {
	if c.kind == repositories {
		return c.restoreRepositories()
	}
	if err := u.enter(c); err != nil {
		return err
	}
	now, err := c.readHead()
	if err != nil { // as when a checkpoint repository is gone
		u.note("%s cannot be read, so only the files are back: %v", c.gitDir, err)
		return u.restoreWithoutGit(c)
	}
	if err := unpack(c.git, stagedPack(u.snapshot.dir, number)); err != nil {
		return err
	}
	r := restoration{checkout: c, undo: u, now: now}
	return r.run()
}

// secure makes sure that what is about to be overwritten is on disk.
func (u *undo) secure(present *checkout, written []string) error {
	err := cmp.Or(u.held.secure(), u.held.noFolder)
	for _, name := range written {
		if e := present.paths[name]; e != nil {
			err = cmp.Or(err, e.failure)
		}
	}
	if err != nil {
		return fmt.Errorf("nothing was overwritten, because the present work could not be saved: %w", err)
	}
	return nil
}
