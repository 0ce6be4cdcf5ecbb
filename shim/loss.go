package shim

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/files"
)

// prefetchDiscard starts the slow questions on a guess of the paths. A wrong guess only costs time.
func (c *Call) prefetchDiscard() {
	switch inv := c.Inv; {
	case inv.Is("clean") && inv.On("force"):
		c.rehearseClean()
	case inv.Is("checkout") && inv.Separator >= 0:
		snapshot.Overwrite{Pathspec: inv.Operands[inv.Separator:]}.Start(c.Git)
	case inv.Is("restore", "rm"), inv.Is("checkout") && c.mayNamePaths():
		snapshot.Overwrite{Pathspec: inv.Operands, Submodules: inv.Is("rm")}.Start(c.Git)
	case inv.Is("reset"), inv.Is("checkout", "switch") && inv.On("force", "discard-changes"):
		snapshot.Overwrite{}.Start(c.Git)
	}
}

// overwritten returns what reset --hard, checkout, switch, restore or rm changes.
func (c *Call) overwritten() *snapshot.Plan {
	inv, repo := c.Inv, c.Repo()
	o, after, ok := c.readOverwrite()
	if !ok || repo.WorkTree == "" || after == nil && len(o.Pathspec) == 0 && !inv.On("patch", "pathspec-from-file") {
		return nil
	}
	if after != nil && o.Source == "" {
		o.Source = c.emptyTree()
	}
	o.Conflicts = inv.On("ours", "theirs", "merge", "conflict", "patch")
	o.Submodules = inv.Is("rm") || inv.On("recurse-submodules") ||
		files.Exists(repo.WorkTree+"/.gitmodules") && !inv.Off("recurse-submodules") && c.Config().Bool("submodule.recurse", false)
	plan, err := snapshot.Survey(c.Git, repo, o)
	if err != nil && inv.Is("reset") && c.commitNamed(o.Source) == "" {
		return nil // git says that there is no such commit
	}
	if c.fail(err); err == nil && after != nil && plan.Loses() {
		if plan.After = *after; after.Commit != "" {
			plan.After.Commit = c.commitNamed(after.Commit)
		}
		plan.KeepPending(repo)
	}
	return plan
}

// readOverwrite also returns where HEAD goes, if the call resets the whole checkout.
func (c *Call) readOverwrite() (o snapshot.Overwrite, after *snapshot.Head, ok bool) {
	inv := c.Inv
	forced := inv.On("force", "discard-changes")
	switch {
	case inv.Is("rm"):
		return snapshot.Overwrite{Source: c.emptyTree(), Index: true, Work: !inv.On("cached"), Pathspec: inv.Operands}, nil, true
	case inv.Is("restore"):
		o = snapshot.Overwrite{Index: inv.On("staged"), Work: inv.On("worktree") || !inv.On("staged"), Overlay: inv.On("overlay"), Pathspec: inv.Operands}
		if inv.Value("source") == "" && !o.Index {
			return o, nil, true
		}
		o.Source = c.treeNamed(cmp.Or(inv.Value("source"), "HEAD"))
		return o, nil, o.Source != ""
	case inv.Is("reset"):
		o = snapshot.Overwrite{Source: cmp.Or(inv.Operand(0), c.Repo().Head), Index: true, Work: true}
		return o, &snapshot.Head{Branch: c.Repo().Branch, Commit: o.Source}, len(inv.Operands) == 0 || len(inv.Operands) == 1 && inv.Separator != 0
	case !forced && !c.mayNamePaths():
		return o, nil, false
	}
	target := c.readCheckout()
	if target.paths != nil {
		return snapshot.Overwrite{Source: target.source, Index: target.source != "", Work: true, Overlay: !inv.Off("overlay"), Pathspec: target.paths}, nil, true
	}
	return snapshot.Overwrite{Source: target.commit, Index: true, Work: true}, &snapshot.Head{Branch: target.branch, Commit: target.commit}, target.moves && forced
}

// mayNamePaths spares the questions for a checkout that can only change branch.
func (c *Call) mayNamePaths() bool {
	inv := c.Inv
	name := inv.Operand(0)
	return len(inv.Operands) > 1 || inv.Separator == 0 || inv.On("patch", "pathspec-from-file") ||
		name != "" && (strings.ContainsAny(name, "*?[:") || files.Exists(files.Resolve(inv.Dir(c.Dir), name)))
}

func (c *Call) emptyTree() string {
	tree, err := c.Git.EmptyTree()
	c.fail(err)
	return tree
}

func (c *Call) cleaned() *snapshot.Plan {
	inv, repo := c.Inv, c.Repo()
	if repo.WorkTree == "" || !inv.On("force", "interactive") && c.Config().Bool("clean.requireforce", true) {
		return nil
	}
	head := snapshot.Head{Branch: repo.Branch, Commit: repo.Head}
	return &snapshot.Plan{WorkTree: repo.WorkTree, Before: head, After: head, Interactive: inv.On("interactive"),
		Doomed: c.doomed(c.Git, repo, c.rehearseClean())}
}

// rehearseClean asks the dry run: aimed at one ignored file, clean may take the whole ignored folder.
func (c *Call) rehearseClean() *git.Query {
	return askClean(c.Git, c.Inv.WithOptions("--dry-run", "--no-quiet", "--no-interactive").Rest()...)
}

func askClean(client git.Client, args ...string) *git.Query {
	return client.With("-c", "core.quotePath=true").Ask(append([]string{"clean"}, args...)...)
}

// doomed returns the paths, from the top, in a dry run of clean. Empty folders alone are no loss.
func (c *Call) doomed(client git.Client, repo *git.Repo, dryRun *git.Query) []string {
	// A dry run that fails on some paths still lists others, which the real run deletes.
	out, err := dryRun.Output()
	if !git.Exited(err, 1, 128) {
		c.fail(err)
	}
	if out == "" {
		return nil
	}
	below := strings.TrimSuffix(c.answer(client.Ask("rev-parse", "--show-prefix")), "\n")
	var names []string
	holdsFiles := false
	for _, line := range git.Split(out, "\n") {
		if name, removes := strings.CutPrefix(line, "Would remove "); removes {
			name = filepath.Join(below, git.Unquote(name))
			names, holdsFiles = append(names, name), holdsFiles || hasFiles(repo.WorkTree+"/"+name)
		}
	}
	if !holdsFiles {
		return nil
	}
	return names
}

// hasFiles reads no more of a crowded folder than it must. In doubt it says yes.
func hasFiles(root string) bool {
	folder, err := os.OpenFile(root, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return true
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(1)
		if err != nil || hasFiles(root+"/"+names[0]) {
			return err != io.EOF
		}
	}
}

func (c *Call) removedWorktree() *snapshot.Plan {
	name := strings.TrimRight(c.Inv.Operand(0), "/")
	all := c.worktrees()
	// Like git, try the name as the end of one worktree's path, and then as a path.
	matches := slices.DeleteFunc(slices.Clone(all), func(w worktree) bool { return !strings.HasSuffix(w.path, "/"+name) })
	if len(matches) != 1 {
		matches = slices.DeleteFunc(slices.Clone(all), func(w worktree) bool { return !files.Same(w.path, files.Resolve(c.Inv.Dir(c.Dir), name)) })
	}
	if name == "" || len(matches) != 1 || matches[0] == all[0] || !files.Exists(matches[0].path+"/.git") {
		return nil
	}
	client := c.Git.In(matches[0].path)
	repo, err := client.StartRepo(config.RepoFile).Wait()
	if c.fail(err); repo == nil {
		return nil
	}
	plan, err := snapshot.Survey(client, repo, snapshot.Overwrite{Source: cmp.Or(repo.Head, c.emptyTree()), Index: true, Work: true, Submodules: true})
	if c.fail(err); err != nil {
		return nil
	}
	plan.Doomed, plan.Interactive = append(plan.Doomed, c.doomed(client, repo, askClean(client, "--dry-run", "-ffdx"))...), matches[0].locked
	if repo.Branch == "" && c.ask("rev-list", "-1", repo.Head, "--not", "--branches", "--tags", "--remotes") != "" {
		plan.Branches = []snapshot.Branch{{Commit: repo.Head}}
	}
	plan.KeepPending(repo)
	return plan
}

func (c *Call) droppedStashes() *snapshot.Plan {
	plan := &snapshot.Plan{}
	name := stashNamed(c.Inv.Operand(0))
	for _, line := range git.Split(c.answer(c.Git.Ask("stash", "list", "--no-show-signature", "--format=%H %gs"), 128), "\n") {
		commit, subject, _ := strings.Cut(line, " ")
		if c.Inv.Verb == "clear" || len(plan.Stashes) == 0 && commit == c.commitNamed(name) {
			plan.Stashes = append(plan.Stashes, snapshot.Stash{Commit: commit, Subject: subject})
		}
	}
	return plan
}

// stashNamed spells out the entry that stash means by a number, or by nothing.
func stashNamed(name string) string {
	if strings.Trim(name, "0123456789") == "" {
		return "stash@{" + cmp.Or(name, "0") + "}"
	}
	return name
}

func (c *Call) droppedBranches() *snapshot.Plan {
	var names, others []string
	for _, operand := range c.Inv.Operands {
		if name := c.branchNamed(operand); name != "" {
			names, others = append(names, name), append(others, "--exclude=refs/heads/"+name)
		}
	}
	plan := &snapshot.Plan{}
	for _, name := range names {
		if c.ask(slices.Concat([]string{"rev-list", "-1", "refs/heads/" + name, "--not", "--exclude=refs/stash"}, others, []string{"--all", "--"})...) != "" {
			config := c.Config()
			plan.Branches = append(plan.Branches, snapshot.Branch{Name: name, Commit: c.commitNamed("refs/heads/" + name),
				Remote: config.Get("branch." + name + ".remote"), Merge: config.Get("branch." + name + ".merge")})
		}
	}
	return plan
}
