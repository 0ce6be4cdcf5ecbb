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
			name := strings.TrimPrefix(e.copyPath, c.storage+"/")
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
