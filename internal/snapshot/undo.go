package snapshot

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
)

// undo puts one snapshot back.
type undo struct {
	*Plan
	snapshot Snapshot
	client   git.Client
	repo     *git.Repo
	copies   map[string]string // where each file is saved that differs from what is there now
	notes    []string
}

// Undo restores a snapshot. What that would overwrite is first saved under newID. It returns
// what the user should know beyond that.
func (s Store) Undo(snapshot Snapshot, newID string) (notes []string, err error) {
	u := &undo{snapshot: snapshot, client: s.Git, repo: s.Repo}
	if u.Plan, err = readPlan(snapshot.dir + manifestFile); err != nil {
		return nil, err
	}
	steps := []func() error{u.restoreObjects, u.restoreBranches, u.restoreStashes}
	if len(u.Paths)+len(u.Doomed) > 0 || u.WorkTree != "" {
		steps = append(steps, u.enterWorkTree, u.findCopies, func() error { return u.saveOverwritten(s, newID) },
			u.restoreHead, u.restoreIndex, u.restoreFiles, u.restoreIntents)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return u.notes, err
		}
	}
	return u.notes, nil
}

func (u *undo) run(args ...string) error { return u.feed(nil, args...) }

func (u *undo) feed(lines []string, args ...string) error {
	var input strings.Builder
	for _, line := range lines {
		input.WriteString(line + "\x00")
	}
	_, err := u.client.With("--literal-pathspecs").Feed(strings.NewReader(input.String()), args...).Output()
	return err
}

func (u *undo) restoreObjects() error {
	pack, err := os.Open(u.snapshot.dir + packFile)
	if err != nil {
		return ignoreVanished(err)
	}
	defer pack.Close()
	_, err = u.client.Feed(pack, "unpack-objects", "-q").Output()
	return err
}

// restoreBranches never moves a branch that has taken the old one's name.
func (u *undo) restoreBranches() error {
	for _, branch := range u.Branches {
		name := branch.Name
		now, err := u.client.Resolve("refs/heads/" + name)
		if name == "" || now == branch.Commit || err != nil {
			continue
		}
		if now != "" {
			name += "-" + u.snapshot.ID
			u.notes = append(u.notes, fmt.Sprintf("%s is another branch now, so the old one is back as %s", branch.Name, name))
		}
		if err := u.run("update-ref", "-m", "gitlatch undo", "refs/heads/"+name, branch.Commit); err != nil {
			return err
		}
		if branch.Remote != "" {
			if err := cmp.Or(u.run("config", "branch."+name+".remote", branch.Remote), u.run("config", "branch."+name+".merge", branch.Merge)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *undo) restoreStashes() error {
	for _, stash := range slices.Backward(u.Stashes) {
		present, err := u.client.Output("stash", "list", "--format=%H")
		if err == nil && !strings.Contains(present, stash.Commit) {
			err = u.run("stash", "store", "-m", stash.Subject, stash.Commit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// enterWorkTree aims git at the snapshot's work tree, and adds it again if it was removed.
// It chooses how much to restore: all, if HEAD is as the command left it, or else what was lost.
func (u *undo) enterWorkTree() (err error) {
	u.WorkTree = files.Resolve(u.repo.Home(), u.WorkTree)
	if !files.Exists(u.WorkTree) {
		if u.run("worktree", "add", "-q", "--", u.WorkTree, cmp.Or(u.Before.Branch, u.Before.Commit)) != nil {
			err = u.run("worktree", "add", "-q", "--force", "--detach", "--", u.WorkTree, u.Before.Commit)
		}
		u.notes = append(u.notes, "the worktree "+u.WorkTree+" is back")
	}
	if err != nil {
		return err
	}
	if common := u.repo.CommonDir; u.WorkTree != u.repo.WorkTree {
		u.client = u.client.In(u.WorkTree)
		if u.repo, err = u.client.StartRepo("").Wait(); err != nil || u.repo == nil || u.repo.CommonDir != common || u.repo.WorkTree != u.WorkTree {
			return cmp.Or(err, fmt.Errorf("%s is no longer a work tree of this repository; the files are in %s", u.WorkTree, u.snapshot.dir))
		}
	}
	u.client = u.client.With("-C", u.WorkTree)
	if now := (Head{u.repo.Branch, u.repo.Head}); now != u.Before && (now != u.After || !u.mayMoveHead()) {
		u.Paths = slices.DeleteFunc(u.Paths, func(p Path) bool { return !p.Lost })
		u.Before, u.Pending = now, nil
		u.notes = append(u.notes, "HEAD has moved since, so it stays: the files are as they were then, and git diff shows how they differ")
	}
	return nil
}

// mayMoveHead reports whether going back keeps a pin, and rewinds no other branch.
func (u *undo) mayMoveHead() bool {
	if u.Before.Branch == u.After.Branch {
		return u.Before.Commit != ""
	}
	pinned, err := latch.Pinned(u.repo)
	tip, _ := u.client.Resolve("refs/heads/" + u.Before.Branch)
	return pinned == "" && err == nil && (u.Before.Branch == "" || tip == u.Before.Commit)
}

func (u *undo) findCopies() error {
	spare := map[string]bool{}
	for _, entry := range u.Paths {
		spare[entry.Name] = entry.Work == Saved
	}
	for _, name := range u.Doomed {
		spare[name] = true
	}
	u.copies = map[string]string{}
	for n := range maxMirrors {
		root := mirror(u.snapshot.dir, n)
		if n > 0 && !files.Exists(root) {
			continue
		}
		if err := filepath.WalkDir(root, func(saved string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			name := saved[len(root)+1:]
			for part := name; part != "."; part = path.Dir(part) {
				if spare[part] && !identical(saved, u.WorkTree+"/"+name) {
					u.copies[name] = saved
					break
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func identical(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	if errA != nil || errB != nil || infoA.Mode() != infoB.Mode() || infoA.Size() != infoB.Size() {
		return false
	}
	const worthComparing = 64 << 20
	targetA, _ := os.Readlink(a)
	targetB, _ := os.Readlink(b)
	contentA, errA := files.Read(a, worthComparing, 0)
	contentB, errB := files.Read(b, worthComparing, 0)
	return targetA == targetB && (targetA != "" || errA == nil && errB == nil && bytes.Equal(contentA, contentB))
}

func (u *undo) saveOverwritten(s Store, id string) error {
	changed := slices.Collect(maps.Keys(u.copies))
	for _, entry := range u.Paths {
		if entry.SetIndex || entry.Work != Saved {
			changed = append(changed, entry.Name)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	plan, err := Survey(u.client, u.repo, Overwrite{Source: u.repo.Head, Index: true, Work: true, only: changed})
	if err != nil || !plan.Loses() {
		return err
	}
	plan.After = u.Before
	if err := s.save(id, "gitlatch undo "+u.snapshot.ID, plan); err != nil {
		return fmt.Errorf("nothing was overwritten, because %s could not be saved: %w", plan.Summary(), err)
	}
	u.notes = append(u.notes, fmt.Sprintf("first saved %s as snapshot %s", plan.Summary(), id))
	return nil
}

func (u *undo) restoreHead() (err error) {
	switch {
	case u.Before == Head{u.repo.Branch, u.repo.Head}:
	case u.Before.Branch == "":
		err = u.run("update-ref", "-m", "gitlatch undo", "--no-deref", "HEAD", u.Before.Commit)
	case u.Before.Branch == u.repo.Branch:
		err = u.run("update-ref", "-m", "gitlatch undo", "HEAD", u.Before.Commit, u.repo.Head)
	default:
		err = u.run("symbolic-ref", "-m", "gitlatch undo", "HEAD", "refs/heads/"+u.Before.Branch)
	}
	if u.Before != (Head{u.repo.Branch, u.repo.Head}) {
		u.notes = append(u.notes, fmt.Sprintf("HEAD is back on %s at %.12s", cmp.Or(u.Before.Branch, "no branch"), u.Before.Commit))
	}
	for name, content := range u.Pending {
		if file := u.repo.GitDir + "/" + name; !files.Exists(file) {
			err = errors.Join(err, files.Replace(file, []byte(content), 0o644))
		}
	}
	return err
}

func (u *undo) restoreIndex() error {
	empty, err := u.client.EmptyTree()
	var removals, entries []string
	for _, entry := range u.Paths {
		if !entry.SetIndex {
			continue
		}
		removals = append(removals, "0 "+strings.Repeat("0", len(empty))+"\t"+entry.Name)
		for _, indexed := range entry.Index {
			if !entry.Intended {
				entries = append(entries, indexed+"\t"+entry.Name)
			}
		}
	}
	if err != nil || len(removals) == 0 {
		return err
	}
	return u.feed(append(removals, entries...), "update-index", "-z", "--index-info")
}

func (u *undo) restoreFiles() error {
	var indexed []string
	for _, entry := range u.Paths {
		if entry.Work == AsIndexed {
			indexed = append(indexed, entry.Name)
		} else if entry.Work == Absent && realFolders(u.WorkTree, path.Dir(entry.Name)) {
			// Like git, also take the folders that this leaves empty.
			for name := entry.Name; name != "." && os.Remove(u.WorkTree+"/"+name) == nil; {
				name = path.Dir(name)
			}
		}
	}
	if len(indexed) > 0 {
		if err := u.feed(indexed, "checkout-index", "--force", "-z", "--stdin"); err != nil {
			return err
		}
	}
	var made []string
	copies := slices.Sorted(maps.Keys(u.copies))
	for _, dir := range slices.Sorted(maps.Keys(u.folders)) {
		if info, err := os.Lstat(u.WorkTree + "/" + dir); err == nil && info.IsDir() {
			continue
		} else if err == nil && !slices.ContainsFunc(copies, func(name string) bool { return strings.HasPrefix(name, dir+"/") }) {
			continue // only a file to restore is reason to clear the way
		}
		if realFolders(u.WorkTree, path.Dir(dir)) && cmp.Or(ignoreVanished(os.Remove(u.WorkTree+"/"+dir)), makePrivate(u.WorkTree+"/"+dir)) == nil {
			made = append(made, dir)
		}
	}
	for _, name := range copies {
		if err := cmp.Or(os.RemoveAll(u.WorkTree+"/"+name), copyFile(u.copies[name], u.WorkTree+"/"+name)); err != nil {
			return err
		}
	}
	for _, dir := range slices.Backward(made) {
		if err := os.Chmod(u.WorkTree+"/"+dir, u.folders[dir]); err != nil {
			return err
		}
	}
	return nil
}

// realFolders reports whether dir is reached from top through no symbolic link.
func realFolders(top, dir string) bool {
	real, err := filepath.EvalSymlinks(filepath.Join(top, dir))
	return err == nil && real == filepath.Join(top, dir)
}

func (u *undo) restoreIntents() error {
	var names []string
	for _, entry := range u.Paths {
		if entry.Intended && entry.SetIndex && entry.Work != Absent {
			names = append(names, entry.Name)
		}
	}
	if len(names) > 0 {
		if err := u.feed(names, "add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
			return err
		}
	}
	_ = u.run("update-index", "-q", "--refresh") // it fails for the files that are changed again
	return nil
}
