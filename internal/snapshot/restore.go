package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
)

// restoration puts back one checkout.
type restoration struct {
	*checkout
	undo    *undo
	now     head
	present *checkout // the work that is there now
	missing []string  // paths whose lost content git no longer has
}

func (r *restoration) run() error {
	r.chooseExtent()
	steps := []func() error{r.dropPurged, r.holdPresent, r.restoreIndex, r.restoreHead, r.restoreIndexed, r.restoreSaved, r.restoreIntents}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	_ = run(r.git, "update-index", "-q", "--refresh") // it fails for the files that are modified again
	if len(r.missing) > 0 {
		return fmt.Errorf("git no longer has the staged content of %s", r.missing[0])
	}
	return nil
}

// chooseExtent keeps all of the state before the call if things are as the call left them, and
// else only what was lost.
func (r *restoration) chooseExtent() {
	pending := digest(readPending(r.gitDir))
	samePending := r.pendingAfter == "" || pending == r.pendingAfter || pending == digest(r.pending)
	if r.whole && samePending && (r.now == r.before || r.now == r.after && r.mayMoveHead()) {
		return
	}
	if r.whole {
		r.undo.note("HEAD has moved since, or a merge has begun or ended, so only what was lost is back: git diff shows how it differs")
	}
	r.whole = false
	for name, e := range r.paths {
		e.setIndex = e.staged
		if !e.lost {
			delete(r.paths, name)
		} else if e.work == absent {
			e.work = untouched
		}
	}
}

// mayMoveHead reports whether going back keeps a pin and the repository whole, and rewinds no other branch.
func (r *restoration) mayMoveHead() bool {
	if r.before.commit == "" || checkWhole(r.git, r.before.commit) != nil {
		return false
	}
	if r.before.branch == r.after.branch || r.rebased().branch == r.after.branch {
		return true
	}
	pinned, err := latch.Pinned(&git.Repo{GitDir: r.gitDir, CommonDir: r.commonDir, WorkTree: r.workTree})
	tip, _ := r.resolve("refs/heads/" + r.before.branch)
	return pinned == "" && err == nil && (r.before.branch == "" || tip == r.before.commit)
}

// dropPurged leaves out the entries whose objects are gone, since git fsck rejects an index that has them.
func (r *restoration) dropPurged() error {
	var names, objects []string
	for name, e := range r.paths {
		for _, indexed := range e.index {
			if e.setIndex && !e.intended && !isGitlink(indexed) {
				names, objects = append(names, name), append(objects, objectOf(indexed))
			}
		}
	}
	found, err := existing(r.git, objects)
	for i, object := range found {
		e := r.paths[names[i]]
		if object != "" {
			continue
		}
		if e.staged {
			r.missing = append(r.missing, names[i])
		}
		e.setIndex = false
		if e.work == asIndexed {
			e.work = untouched
		}
	}
	return err
}

// holdPresent takes hold of the work that is there now, as before any call that writes these paths.
func (r *restoration) holdPresent() error {
	r.present = newCheckout(r.kind, r.workTree, r.gitDir, r.commonDir)
	r.present.before, r.present.after = r.now, r.now
	if err := r.undo.held.survey(r.present, scope{}); err != nil {
		return err
	}
	var written []string
	for name, e := range r.paths {
		if e.work == saved && !files.Exists(e.copyPath) {
			return fmt.Errorf("the snapshot is damaged: it lacks %s", name)
		}
		if e.work != untouched && (!slices.ContainsFunc(e.index, isGitlink) || !r.present.realFolder(name)) {
			written = append(written, name)
		}
	}
	for _, name := range r.present.inTheWay(written) {
		r.present.noteTree(name, nil)
	}
	for _, name := range written {
		if r.present.paths[name] == nil && r.present.occupant(name) == nil && !r.present.isTracked(name) {
			r.present.paths[name] = &entry{work: absent, setIndex: true}
		}
	}
	return r.undo.secure(r.present, written)
}

func (r *restoration) restoreHead() (err error) {
	if !r.whole {
		return nil
	}
	const reason = "gitlatch undo"
	switch {
	case r.before == r.now:
		return r.restorePending()
	case r.before.branch == "":
		err = run(r.git, "update-ref", "-m", reason, "--no-deref", "HEAD", r.before.commit)
	case r.before.branch == r.now.branch:
		err = run(r.git, "update-ref", "-m", reason, "HEAD", r.before.commit, r.now.commit)
	default:
		err = run(r.git, "symbolic-ref", "-m", reason, "HEAD", "refs/heads/"+r.before.branch)
	}
	// A rebase that the call took to its end has moved its branch, and cannot end again unless that goes back.
	if start := r.rebased(); err == nil && start.branch != "" && start.branch == r.now.branch && start.commit != r.now.commit {
		err = checkWhole(r.git, start.commit)
		if err == nil {
			err = run(r.git, "update-ref", "-m", reason, "refs/heads/"+start.branch, start.commit, r.now.commit)
		}
	}
	if err != nil {
		return err
	}
	r.undo.note("HEAD is back on %s at %.12s", cmp.Or(r.before.branch, "no branch"), r.before.commit)
	return r.restorePending()
}

// restoreIndex sets the entries, and then the marks that a new entry lacks.
func (r *restoration) restoreIndex() error {
	empty, err := r.git.EmptyTree()
	var removals, entries, skipped, assumed []string
	for _, name := range r.present.sparse {
		if e := r.paths[name]; e != nil && e.work == asIndexed && !e.staged {
			e.work = sparse
		}
	}
	for name, e := range r.paths {
		if !e.setIndex {
			continue
		}
		removals = append(removals, "0 "+strings.Repeat("0", len(empty))+"\t"+name)
		for _, indexed := range e.index {
			if !e.intended {
				entries = append(entries, indexed+"\t"+name)
			}
		}
		if e.work == sparse {
			skipped = append(skipped, name)
		}
	}
	if err != nil || len(removals) == 0 {
		return err
	}
	marked := func(tags string) []string {
		return slices.DeleteFunc(r.present.listed(tags), func(name string) bool {
			e := r.paths[name]
			return e == nil || !e.setIndex || len(e.index) != 1 || e.unmerged() || e.intended || e.work == asIndexed && tags == "Ss"
		})
	}
	skipped, assumed = append(skipped, marked("Ss")...), marked("hs")
	err = feed(r.git, append(removals, entries...), "update-index", "-z", "--index-info")
	for option, names := range map[string][]string{"--skip-worktree": skipped, "--assume-unchanged": assumed} {
		if err == nil && len(names) > 0 {
			err = feed(r.git, names, "update-index", "-z", option, "--stdin")
		}
	}
	return err
}

// restoreIndexed removes the files that were not there, and checks out those that were clean.
func (r *restoration) restoreIndexed() error {
	var indexed []string
	for _, name := range slices.Backward(r.names()) {
		switch r.paths[name].work {
		case asIndexed:
			indexed = append(indexed, name)
		case absent, sparse:
			if info := r.occupant(name); info == nil || info.IsDir() && len(readNames(r.abs(name), 1)) > 0 {
				continue
			}
			if err := os.Remove(r.abs(name)); err != nil {
				return err
			}
			// Like git, also take the folders that this leaves empty.
			for dir := path.Dir(name); dir != "." && os.Remove(r.abs(dir)) == nil; {
				dir = path.Dir(dir)
			}
		}
	}
	if len(indexed) == 0 {
		return nil
	}
	return feed(r.git, indexed, "checkout-index", "--force", "--index", "-z", "--stdin")
}

func (c *checkout) restoreSaved() error {
	clear(c.seen)
	var made []string
	for _, name := range c.names() {
		e := c.paths[name]
		if e.work != saved {
			continue
		}
		if err := c.makeWay(path.Dir(name), &made); err != nil {
			return err
		}
		now := c.occupant(name)
		if stored, err := os.Lstat(e.copyPath); err == nil && now != nil && now.Mode() == stored.Mode() && e.equals(c.abs(name)) {
			continue
		}
		if now != nil {
			if err := os.RemoveAll(c.abs(name)); err != nil {
				return err
			}
		}
		err := e.copyTo(c.abs(name))
		if errors.Is(err, fs.ErrPermission) && link(e.copyPath, c.abs(name)) == nil { // its owner could not read it either
			err = nil
		}
		if err != nil {
			return err
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(c.folders)) { // an empty folder is no reason to clear the way
		if c.occupant(dir) == nil && c.blocker(dir) == "" {
			if err := c.makeWay(dir, &made); err != nil {
				return err
			}
		}
	}
	for _, dir := range slices.Backward(made) {
		if err := os.Chmod(c.abs(dir), cmp.Or(c.folders[dir], 0o755)); err != nil {
			return err
		}
	}
	return nil
}

// makeWay makes a folder, in place of whatever else is there or above it.
func (c *checkout) makeWay(dir string, made *[]string) error {
	if c.realFolder(dir) {
		return nil
	}
	if err := c.makeWay(path.Dir(dir), made); err != nil {
		return err
	}
	_ = os.Remove(c.abs(dir))
	delete(c.seen, dir)
	*made = append(*made, dir)
	return makePrivate(c.abs(dir))
}

func (r *restoration) restoreIntents() error {
	var names []string
	for name, e := range r.paths {
		if e.intended && e.setIndex && r.occupant(name) != nil && !r.realFolder(name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return feed(r.git, names, "add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
}
