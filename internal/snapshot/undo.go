package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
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
	err = errors.Join(err, u.settle())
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
	_, err := client.With("--literal-pathspecs").Feed(lines(items, "\x00"), args...).Output()
	return err
}

func unpack(client git.Client, path string) error {
	pack, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer pack.Close()
	_, err = client.Feed(pack, "unpack-objects", "-q").Output()
	return err
}

// checkWhole fails unless git has all the history of some commits. A ref to any other would break the repository.
func checkWhole(client git.Client, commits ...string) error {
	_, err := client.Feed(lines(commits, "\n"), "rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin", "--not", "--all").Output()
	if err != nil {
		return fmt.Errorf("git no longer has all the history of %.12s: %w", commits[0], err)
	}
	return nil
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

// enter aims git at a checkout, and makes that again if it was removed.
func (u *undo) enter(c *checkout) (err error) {
	gone := !files.Exists(c.abs(".git"))
	switch {
	case c.kind == linkedTree && gone:
		err = u.addWorktree(c)
	case c.kind == submodule && gone && files.Exists(c.gitDir):
		err = u.checkOutSubmodule(c)
	}
	if err == nil && c.kind == linkedTree {
		err = u.findGitDir(c)
	}
	c.aim(u.store.Git)
	return err
}

func (u *undo) addWorktree(c *checkout) error {
	client := inRepository(u.store.Git, c.commonDir).With("-c", "core.hooksPath="+os.DevNull)
	tips, err := branchTips(client)
	if err != nil {
		return err
	}
	if tips[c.before.branch] == "" || run(client, "worktree", "add", "-q", "--", c.workTree, c.before.branch) != nil {
		commit := cmp.Or(c.before.commit, "HEAD")
		if checkWhole(client, commit) != nil {
			commit = "HEAD"
		}
		if err := run(client, "worktree", "add", "-q", "--force", "--detach", "--", c.workTree, commit); err != nil {
			return err
		}
		if commit == c.before.commit && c.before.branch != "" {
			c.before.branch, c.after.branch = "", ""
		}
	}
	u.note("the worktree %s is back", c.workTree)
	return nil
}

// findGitDir follows a worktree to its part of the git folder, whose name git chooses anew.
func (u *undo) findGitDir(c *checkout) error {
	all := worktreesOf(c.commonDir)
	i := slices.IndexFunc(all, func(other *checkout) bool { return files.Same(other.workTree, c.workTree) })
	if i < 0 || !files.Exists(c.abs(".git")) {
		return fmt.Errorf("%s is no longer a work tree of this repository", c.workTree)
	}
	old := c.gitDir
	for _, other := range u.checkouts {
		for _, place := range []*string{&other.workTree, &other.gitDir, &other.commonDir} {
			if below, inside := files.Within(old, *place); inside {
				*place = filepath.Join(all[i].gitDir, below)
			}
		}
	}
	c.gitDir = all[i].gitDir
	return nil
}

// checkOutSubmodule fills a submodule's folder from its own index, and overwrites nothing.
// If that index is damaged, only the saved files come back.
func (u *undo) checkOutSubmodule(c *checkout) error {
	relative, err := filepath.Rel(c.workTree, c.gitDir)
	if err := cmp.Or(err, os.MkdirAll(c.workTree, 0o777)); err != nil {
		return err
	}
	if err := blobOf("gitdir: "+relative+"\n", 0o644).writeTo(c.abs(".git")); err != nil {
		return err
	}
	c.aim(u.store.Git)
	if err := run(c.git, "checkout-index", "--all", "--quiet", "--index"); err != nil && !git.Exited(err, 1, 128) {
		return err
	}
	// This fails if the parent has no such submodule now, which takes nothing from the files.
	_ = run(u.store.Git.In(filepath.Dir(c.workTree)), "submodule", "init", "--", filepath.Base(c.workTree))
	u.note("the submodule %s is back", c.workTree)
	return nil
}

// restoreRepositories never mixes its files with those of a repository that has been cloned there since.
func (c *checkout) restoreRepositories() error {
	if len(c.paths) == 0 {
		return nil
	}
	if len(readNames(c.workTree, 1)) > 0 {
		if c.unpushed && c.has(func(e *entry) bool {
			name := strings.TrimPrefix(e.stored, c.storage+"/")
			return strings.Contains(name, "/objects/") && !files.Exists(c.abs(name))
		}) {
			return fmt.Errorf("other repositories of submodules are in %s now", c.workTree)
		}
		return nil
	}
	return cmp.Or(os.MkdirAll(c.workTree, 0o777), c.restoreSaved())
}

func (u *undo) restoreWithoutGit(c *checkout) error {
	if err := os.MkdirAll(c.workTree, 0o777); err != nil {
		return err
	}
	var names []string
	missing := false
	for name, e := range c.paths {
		missing = missing || e.staged && e.work != saved
		if e.work == saved {
			names = append(names, name)
		}
	}
	overwritten := newCheckout(mainTree, c.workTree, c.gitDir, c.commonDir)
	for _, name := range overwritten.inTheWay(names) {
		overwritten.noteTree(name, nil)
	}
	u.held.checkouts = append(u.held.checkouts, overwritten)
	if err := u.secure(overwritten, names); err != nil {
		return err
	}
	if err := c.restoreSaved(); err != nil || !missing {
		return err
	}
	return errors.New("staged content cannot come back without its repository")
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
