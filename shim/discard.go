package shim

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/files"
	"gitlatch/internal/realgit"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/text"
)

func mayDiscard(inv *argv.Invocation) bool {
	return inv.Is("checkout", "restore", "stash drop", "stash clear") ||
		inv.Is("reset") && resetsHard(inv) ||
		inv.Is("switch", "worktree remove") && inv.On("force", "discard-changes") ||
		inv.Is("rm") && inv.On("force") && !inv.On("dry-run") ||
		inv.Is("clean") && !inv.On("dry-run") ||
		inv.Is("branch") && (inv.On("D") || inv.On("delete") && inv.On("force")) && !inv.On("remotes")
}

func resetsHard(inv *argv.Invocation) bool {
	mode, _ := inv.Last("hard", "soft", "mixed", "merge", "keep")
	return mode.Name == "hard" && mode.On
}

// discard finds work that the call would destroy.
func discard(c *Call) []Finding {
	var plan *snapshot.Plan
	switch c.Inv.Command {
	case "stash":
		plan = c.droppedStashes()
	case "branch":
		plan = c.droppedBranches()
	case "worktree":
		plan = c.removedWorktree()
	case "clean":
		plan = c.cleaned()
	default:
		plan = c.overwritten()
	}
	if plan == nil || !plan.Loses() {
		return nil
	}
	f := Finding{
		What: "git " + c.Inv.Name() + " would destroy " + plan.Summary(),
		Why:  "That work is nowhere else, and may be someone else's.",
		Do:   "Leave it in place. If it really has to go, stop and ask the user.",
		loss: plan,
	}
	if len(plan.Paths) > 0 && !c.Inv.Is("worktree") {
		f.Do, f.Steps = "Set it aside first, then run the command again:", []string{c.gitHere("stash", "push", "--include-untracked")}
	}
	return []Finding{f}
}

// saveSnapshot keeps what the call would destroy, or else refuses the call.
func (d *Decision) saveSnapshot(record *audit.Record) {
	c := d.Call
	for _, f := range d.Findings {
		if f.loss == nil || f.Mode == config.Observe || d.Verdict == audit.Refuse {
			continue
		}
		var words []string
		for _, word := range audit.RedactArgs(c.Inv.Args[:min(len(c.Inv.Args), 40)]) {
			words = append(words, word)
		}
		if err := c.Snapshots().Save(record.ID, "git "+text.Command(words...), f.loss); err != nil {
			d.refuse(trouble(config.Discard, f.What+", which could not be saved first", err,
				"Free some space, or make the git folder writable, and run the command again. If you cannot, stop and tell the user."))
			return
		}
		record.Snapshot = record.ID
		d.snapshot = fmt.Sprintf("saved %s first; to restore: gitlatch undo %s", f.loss.Summary(), record.ID)
	}
}

// Snapshots returns the repository's.
func (c *Call) Snapshots() snapshot.Store {
	return snapshot.Store{Repo: c.Repo(), Git: c.Git, Limits: c.Policy.Snapshots}
}

// overwritten reads reset --hard, checkout, switch, restore and rm.
func (c *Call) overwritten() *snapshot.Plan {
	inv, repo := c.Inv, c.Repo()
	o := snapshot.Overwrite{Index: true, Work: true, Pathspec: inv.Operands}
	after := snapshot.Head{Branch: repo.Branch, Commit: repo.Head}
	whole := false
	switch {
	case repo.WorkTree == "":
		return nil
	case inv.Is("rm"):
		o.Source, o.Work = c.emptyTree(), !inv.On("cached")
	case inv.Is("restore"):
		o.Index, o.Work, o.Overlay = inv.On("staged"), inv.On("worktree") || !inv.On("staged"), inv.On("overlay")
		if inv.Value("source") != "" || o.Index {
			if o.Source = c.treeNamed(cmp.Or(inv.Value("source"), "HEAD")); o.Source == "" {
				return nil
			}
		}
	case inv.Is("reset"):
		if whole = true; len(inv.Operands) > 0 {
			if after.Commit = c.commitNamed(inv.Operand(0)); after.Commit == "" || len(inv.Operands) > 1 || inv.Separator == 0 {
				return nil
			}
		}
	case !inv.On("force", "discard-changes") && !c.mayNamePaths():
		return nil
	default:
		target := c.readCheckout()
		if whole = target.paths == nil; whole && !(target.moves && inv.On("force", "discard-changes")) {
			return nil
		} else if whole {
			after = snapshot.Head{Branch: target.branch, Commit: target.commit}
		}
		o.Source, o.Pathspec, o.Overlay, o.Index = target.source, target.paths, !whole && !inv.Off("overlay"), whole || target.source != ""
	}
	if whole {
		if o.Pathspec, o.Source = nil, after.Commit; o.Source == "" {
			o.Source = c.emptyTree()
		}
	} else if len(o.Pathspec) == 0 && !inv.On("patch", "pathspec-from-file") {
		return nil
	}
	o.Submodules = inv.Is("rm") || inv.On("recurse-submodules") ||
		files.Exists(repo.WorkTree+"/.gitmodules") && !inv.Off("recurse-submodules") && c.Config().Bool("submodule.recurse", false)
	plan, err := snapshot.Survey(c.Git, repo, o)
	if c.fail(err); err == nil && whole && plan.Loses() {
		plan.After = after
		plan.KeepPending(repo)
	}
	return plan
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
	rehearsal := inv.WithOptions("--dry-run", "--no-quiet", "--no-interactive")
	return &snapshot.Plan{WorkTree: repo.WorkTree, Before: head, After: head, Interactive: inv.On("interactive"),
		Doomed: c.doomed(c.Git, repo, rehearsal.Rest()...)}
}

// doomed asks clean's dry run: aimed at one ignored file, it may take the whole ignored folder.
func (c *Call) doomed(git realgit.Git, repo *realgit.Repo, args ...string) []string {
	prefix := git.Ask("rev-parse", "--show-prefix")
	out := c.answer(git.With("-c", "core.quotePath=true", "-c", "core.fsmonitor=false").Ask(append([]string{"clean"}, args...)...), 1, 128)
	below := strings.TrimSuffix(c.answer(prefix), "\n")
	var names []string
	holdsFiles := false
	for _, line := range realgit.Split(out, "\n") {
		if name, removes := strings.CutPrefix(line, "Would remove "); removes {
			name = filepath.Join(below, realgit.Unquote(name))
			names, holdsFiles = append(names, name), holdsFiles || hasFiles(repo.WorkTree+"/"+name)
		}
	}
	if !holdsFiles {
		return nil
	}
	return names
}

func hasFiles(root string) (found bool) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if found = err != nil || !entry.IsDir(); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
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
	git := c.Git.In(matches[0].path)
	repo, err := git.StartRepo(config.RepoFile).Wait()
	if c.fail(err); repo == nil {
		return nil
	}
	plan, err := snapshot.Survey(git, repo, snapshot.Overwrite{Source: cmp.Or(repo.Head, c.emptyTree()), Index: true, Work: true, Submodules: true})
	if c.fail(err); err != nil {
		return nil
	}
	plan.Doomed, plan.Interactive = append(plan.Doomed, c.doomed(git, repo, "--dry-run", "-ffdx")...), matches[0].locked
	if repo.Branch == "" && c.ask("rev-list", "-1", repo.Head, "--not", "--branches", "--tags", "--remotes") != "" {
		plan.Branches = []snapshot.Branch{{Commit: repo.Head}}
	}
	plan.KeepPending(repo)
	return plan
}

func (c *Call) droppedStashes() *snapshot.Plan {
	plan := &snapshot.Plan{}
	name := stashNamed(c.Inv.Operand(0))
	for _, line := range realgit.Split(c.answer(c.Git.Ask("stash", "list", "--no-show-signature", "--format=%H %gs"), 128), "\n") {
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
