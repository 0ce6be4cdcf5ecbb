package snapshot

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// worktreesOf reads the git folder, since git worktree list does not tell which part of it is whose.
func worktreesOf(commonDir string) []*checkout {
	all := []*checkout{newCheckout(mainTree, strings.TrimSuffix(commonDir, "/.git"), commonDir, commonDir)}
	for _, name := range readNames(commonDir+"/worktrees", 0) {
		gitDir := commonDir + "/worktrees/" + name
		if link, err := files.Read(gitDir+"/gitdir", 1<<16, 0); err == nil {
			workTree := filepath.Dir(files.Resolve(gitDir, strings.TrimRight(string(link), "\r\n")))
			all = append(all, newCheckout(linkedTree, workTree, gitDir, commonDir))
		}
	}
	return all
}

// holdWorktrees holds each that the call may mean: by the end of its path, by its path, or by its being gone.
func (h *Held) holdWorktrees() error {
	inv := h.call.Inv
	name := strings.TrimRight(inv.Operand(0), "/")
	for _, c := range worktreesOf(h.gitDir)[1:] {
		meant := name != "" && (strings.HasSuffix(c.workTree, "/"+name) || files.Same(c.workTree, files.Resolve(inv.Dir(h.call.Dir), name)))
		if inv.Verb == "prune" {
			meant = !files.Exists(c.abs(".git"))
		}
		if !meant {
			continue
		}
		if err := h.holdWorktree(c); err != nil {
			return err
		}
	}
	return nil
}

func (h *Held) holdWorktree(c *checkout) error {
	c.aim(h.store.Git)
	before, err := c.readHead()
	if exit, failed := errors.AsType[*git.Error](err); failed && exit.Code != 128 {
		return err
	}
	c.before, c.after = before, before
	if before.branch == "" && before.commit != "" {
		h.branches = append(h.branches, branch{commit: before.commit})
	}
	at := len(h.checkouts) + 1
	if !files.Exists(c.abs(".git")) {
		h.checkouts = append(h.checkouts, c)
	} else if err := h.survey(c, scope{sweeps: sweepAll, submodules: true, removes: true}); err != nil {
		return err
	}
	// git keeps the repositories of a worktree's submodules in that worktree's part of the git folder.
	modules := newCheckout(repositories, c.gitDir+"/modules", c.gitDir, c.commonDir)
	if files.Exists(modules.workTree) {
		modules.unpushed = slices.ContainsFunc(repositoriesIn(modules.workTree), h.hasUnpushed)
		modules.noteTree(".", nil)
		h.checkouts = slices.Insert(h.checkouts, at, modules)
	}
	return nil
}

// repositoriesIn returns the git folders of submodules, and of their submodules.
func repositoriesIn(dir string) []string {
	if files.Exists(dir+"/HEAD") && files.Exists(dir+"/objects") {
		return append(repositoriesIn(dir+"/modules"), dir)
	}
	var found []string
	for _, name := range readNames(dir, 0) {
		found = append(found, repositoriesIn(dir+"/"+name)...)
	}
	return found
}

// hasUnpushed reports whether a repository has, or may have, commits that no remote has.
func (h *Held) hasUnpushed(gitDir string) bool {
	out, err := inRepository(h.store.Git, gitDir).Output("rev-list", "-1", "--exclude=refs/tags/*", "--all", "--reflog", "--not", "--remotes")
	return out != "" || err != nil
}
