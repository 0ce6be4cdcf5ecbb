package guard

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
	"gitlatch/shim/facts"
)

// overwritten returns what reset --hard, checkout, switch, restore or rm changes.
func overwritten(f *facts.Facts) *snapshot.Plan {
	inv, repo := f.Inv, f.Repo()
	o, after, ok := readOverwrite(f)
	if !ok || repo.WorkTree == "" || after == nil && len(o.Pathspec) == 0 && !inv.On("patch", "pathspec-from-file") {
		return nil
	}
	if after != nil && o.Source == "" {
		o.Source = emptyTree(f)
	}
	o.Conflicts = inv.On("ours", "theirs", "merge", "conflict", "patch")
	o.Submodules = inv.Is("rm") || inv.On("recurse-submodules") ||
		files.Exists(repo.WorkTree+"/.gitmodules") && !inv.Off("recurse-submodules") && f.Config().Bool("submodule.recurse", false)
	plan, err := snapshot.Survey(f.Git, repo, o)
	if err != nil && inv.Is("reset") && f.Commit(o.Source) == "" {
		return nil // git says that there is no such commit
	}
	if f.Fail(err); err == nil && after != nil && plan.Loses() {
		if plan.After = *after; after.Commit != "" {
			plan.After.Commit = f.Commit(after.Commit)
		}
		plan.KeepPending(repo)
	}
	return plan
}

// readOverwrite also returns where HEAD goes, if the call resets the whole checkout.
func readOverwrite(f *facts.Facts) (o snapshot.Overwrite, after *snapshot.Head, ok bool) {
	inv := f.Inv
	forced := inv.On("force", "discard-changes")
	switch {
	case inv.Is("rm"):
		return snapshot.Overwrite{Source: emptyTree(f), Index: true, Work: !inv.On("cached"), Pathspec: inv.Operands}, nil, true
	case inv.Is("restore"):
		o = snapshot.Overwrite{Index: inv.On("staged"), Work: inv.On("worktree") || !inv.On("staged"), Overlay: inv.On("overlay"), Pathspec: inv.Operands}
		if inv.Value("source") == "" && !o.Index {
			return o, nil, true
		}
		o.Source = treeNamed(f, cmp.Or(inv.Value("source"), "HEAD"))
		return o, nil, o.Source != ""
	case inv.Is("reset"):
		o = snapshot.Overwrite{Source: cmp.Or(inv.Operand(0), f.Repo().Head), Index: true, Work: true}
		return o, &snapshot.Head{Branch: f.Repo().Branch, Commit: o.Source}, len(inv.Operands) == 0 || len(inv.Operands) == 1 && inv.Separator != 0
	case !forced && !mayNamePaths(f):
		return o, nil, false
	}
	target := readCheckout(f)
	if target.paths != nil {
		return snapshot.Overwrite{Source: target.source, Index: target.source != "", Work: true, Overlay: !inv.Off("overlay"), Pathspec: target.paths}, nil, true
	}
	return snapshot.Overwrite{Source: target.commit, Index: true, Work: true}, &snapshot.Head{Branch: target.branch, Commit: target.commit}, target.moves && forced
}

// mayNamePaths spares the questions for a checkout that can only change branch.
func mayNamePaths(f *facts.Facts) bool {
	inv := f.Inv
	name := inv.Operand(0)
	return len(inv.Operands) > 1 || inv.Separator == 0 || inv.On("patch", "pathspec-from-file") ||
		name != "" && (strings.ContainsAny(name, "*?[:") || files.Exists(files.Resolve(inv.Dir(f.Dir), name)))
}

func emptyTree(f *facts.Facts) string {
	tree, err := f.Git.EmptyTree()
	f.Fail(err)
	return tree
}

func cleaned(f *facts.Facts) *snapshot.Plan {
	inv, repo := f.Inv, f.Repo()
	if repo.WorkTree == "" || !inv.On("force", "interactive") && f.Config().Bool("clean.requireforce", true) {
		return nil
	}
	head := snapshot.Head{Branch: repo.Branch, Commit: repo.Head}
	return &snapshot.Plan{WorkTree: repo.WorkTree, Before: head, After: head, Interactive: inv.On("interactive"),
		Doomed: doomed(f, f.Git, repo, rehearseClean(f))}
}

// rehearseClean asks the dry run: aimed at one ignored file, clean may take the whole ignored folder.
func rehearseClean(f *facts.Facts) *git.Query {
	return askClean(f.Git, f.Inv.WithOptions("--dry-run", "--no-quiet", "--no-interactive").Rest()...)
}

func askClean(client git.Client, args ...string) *git.Query {
	return client.With("-c", "core.quotePath=true").Ask(append([]string{"clean"}, args...)...)
}

// doomed returns the paths, from the top, in a dry run of clean. Empty folders alone are no loss.
func doomed(f *facts.Facts, client git.Client, repo *git.Repo, dryRun *git.Query) []string {
	// A dry run that fails on some paths still lists others, which the real run deletes.
	out, err := dryRun.Output()
	if !git.Exited(err, 1, 128) {
		f.Fail(err)
	}
	if out == "" {
		return nil
	}
	below := strings.TrimSuffix(f.Answer(client.Ask("rev-parse", "--show-prefix")), "\n")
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

func removedWorktree(f *facts.Facts) *snapshot.Plan {
	name := strings.TrimRight(f.Inv.Operand(0), "/")
	all := worktrees(f)
	// Like git, try the name as the end of one worktree's path, and then as a path.
	matches := slices.DeleteFunc(slices.Clone(all), func(w worktree) bool { return !strings.HasSuffix(w.path, "/"+name) })
	if len(matches) != 1 {
		matches = slices.DeleteFunc(slices.Clone(all), func(w worktree) bool { return !files.Same(w.path, files.Resolve(f.Inv.Dir(f.Dir), name)) })
	}
	if name == "" || len(matches) != 1 || matches[0] == all[0] || !files.Exists(matches[0].path+"/.git") {
		return nil
	}
	client := f.Git.In(matches[0].path)
	repo, err := client.StartRepo(config.RepoFile).Wait()
	if f.Fail(err); repo == nil {
		return nil
	}
	plan, err := snapshot.Survey(client, repo, snapshot.Overwrite{Source: cmp.Or(repo.Head, emptyTree(f)), Index: true, Work: true, Submodules: true})
	if f.Fail(err); err != nil {
		return nil
	}
	plan.Doomed, plan.Interactive = append(plan.Doomed, doomed(f, client, repo, askClean(client, "--dry-run", "-ffdx"))...), matches[0].locked
	if repo.Branch == "" && f.Ask("rev-list", "-1", repo.Head, "--not", "--branches", "--tags", "--remotes") != "" {
		plan.Branches = []snapshot.Branch{{Commit: repo.Head}}
	}
	plan.KeepPending(repo)
	return plan
}

func droppedStashes(f *facts.Facts) *snapshot.Plan {
	plan := &snapshot.Plan{}
	name := stashNamed(f.Inv.Operand(0))
	for _, line := range git.Split(f.Answer(f.Git.Ask("stash", "list", "--no-show-signature", "--format=%H %gs"), 128), "\n") {
		commit, subject, _ := strings.Cut(line, " ")
		if f.Inv.Verb == "clear" || len(plan.Stashes) == 0 && commit == f.Commit(name) {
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

func droppedBranches(f *facts.Facts) *snapshot.Plan {
	var names, others []string
	for _, operand := range f.Inv.Operands {
		if name := branchNamed(f, operand); name != "" {
			names, others = append(names, name), append(others, "--exclude=refs/heads/"+name)
		}
	}
	plan := &snapshot.Plan{}
	for _, name := range names {
		if f.Ask(slices.Concat([]string{"rev-list", "-1", "refs/heads/" + name, "--not", "--exclude=refs/stash"}, others, []string{"--all", "--"})...) != "" {
			config := f.Config()
			plan.Branches = append(plan.Branches, snapshot.Branch{Name: name, Commit: f.Commit("refs/heads/" + name),
				Remote: config.Get("branch." + name + ".remote"), Merge: config.Get("branch." + name + ".merge")})
		}
	}
	return plan
}
