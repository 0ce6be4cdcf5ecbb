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
	"sync"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// comparison is a checkout after the call.
type comparison struct {
	*checkout
	changed map[string]bool // saved files that are no longer as they were
	unheld  []string        // notes on those that could not be held
	removed bool            // the work tree is gone

	status map[string]row
	index  map[string][]string
	failed error // status or index could not be read
}

func (h *Held) compare(c *checkout, killed bool) *comparison {
	n := &comparison{checkout: c, changed: map[string]bool{}}
	c.aim(h.store.Git)
	c.git = c.git.With(h.quiet...)
	c.converts = len(h.quiet) > 0 || h.call.Config.Bool("core.autocrlf", false) || files.Exists(c.abs(".gitattributes"))
	clear(c.seen)
	n.removed = c.kind != mainTree && !files.Exists(c.abs(".git"))
	unheld := 0
	for name, e := range c.paths {
		if e.work != saved || c.stillHas(name, e) {
			continue
		}
		if h.recovered && e.content == nil && !files.Exists(e.copyPath) { // its holder had found it unchanged
			e.work = untouched
			continue
		}
		if e.failure == nil {
			n.changed[name] = true
			continue
		}
		e.work = untouched
		unheld++
		if unheld == 1 {
			n.unheld = []string{fmt.Sprintf("%s is gone, and could not be saved: %v", name, cmp.Or(errors.Unwrap(e.failure), e.failure))}
		}
	}
	if unheld > 1 {
		n.unheld[0] += fmt.Sprintf("; nor could %d more", unheld-1)
	}
	if h.call.Inv != nil && h.call.Inv.Is("commit") && !killed {
		n.passOverHookEdits()
	}
	var newer []*checkout
	if len(n.changed) > 0 && h.call.Inv != nil {
		newer = h.store.checkoutsOf(func(one Snapshot) bool { return one.Time.After(h.about.Time) })
	}
	n.findLost(newer)
	return n
}

// stillHas reports whether a file is as it was held. One that is held by a link and was edited
// in place counts as such: git makes a new file, so that was someone else.
func (c *checkout) stillHas(name string, e *entry) bool {
	now := c.occupant(name)
	if now == nil || now.IsDir() {
		return false
	}
	if isOwnOutput(now) {
		return true
	}
	if e.content == nil {
		held, err := os.Lstat(e.copyPath)
		if e.failure != nil {
			held, err = e.info, nil
		}
		if err == nil && os.SameFile(held, now) {
			return true
		}
	}
	return e.equals(c.abs(name))
}

// isOwnOutput reports whether the caller has sent the call's output to a file, which so changes by itself.
func isOwnOutput(file fs.FileInfo) bool {
	return slices.ContainsFunc(outputs(), func(output fs.FileInfo) bool { return os.SameFile(output, file) })
}

var outputs = sync.OnceValue(func() []fs.FileInfo {
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	return []fs.FileInfo{stdout, stderr}
})

// passOverHookEdits keeps as changed only the files whose edits a hook took away: a formatter
// that leaves them modified, or stages them, is doing its job.
func (n *comparison) passOverHookEdits() {
	if len(n.changed) == 0 || !n.look() {
		return
	}
	maps.DeleteFunc(n.changed, func(name string, _ bool) bool {
		return n.status[name].unstaged == 'M' || !slices.Equal(n.index[name], n.paths[name].index)
	})
}

// look reads the status and the index once, and reports whether it has them.
func (n *comparison) look() bool {
	if n.status != nil || n.removed || n.kind == repositories {
		return n.status != nil && n.failed == nil
	}
	status := n.startStatus(n.only)
	index, unread := n.readIndex(nil)
	rows, err := readStatus(status)
	n.status, n.index, n.failed = map[string]row{}, index, cmp.Or(err, unread)
	for _, r := range rows {
		n.status[r.name] = r
	}
	return n.failed == nil
}

// keepChanges reduces the paths to those that the call changed, and adds the clean ones that it did.
func (n *comparison) keepChanges() {
	// A submodule that is removed leaves its index behind, which git may have emptied.
	if n.whole && files.Exists(n.gitDir) && (!n.removed && !n.look() || n.addCleanPaths() != nil) {
		n.whole = false
	}
	needed := map[string]bool{}
	for name, e := range n.paths {
		if n.changed[name] && len(e.index) == 0 && n.occupant(name) == nil {
			e.lost = true // a folder comes back whole, even if git has the like of some of its files
		}
		if e.work == saved && !n.changed[name] {
			if e.copyPath != "" {
				_ = os.Remove(e.copyPath)
			}
			e.work, e.content = untouched, nil
		}
		if !e.lost && !n.changed[name] && (!n.whole || !n.differs(name, e)) {
			delete(n.paths, name)
			continue
		}
		for dir := path.Dir(name); e.work == saved && !needed[dir]; dir = path.Dir(dir) {
			needed[dir] = true
		}
	}
	maps.DeleteFunc(n.folders, func(dir string, _ fs.FileMode) bool { return !needed[dir] && n.realFolder(dir) })
	if !n.whole {
		n.pending = nil
	} else if !n.removed {
		n.pendingAfter = digest(readPending(n.gitDir))
	}
}

// differs reports whether a path that is not a changed file has to be put back all the same.
func (n *comparison) differs(name string, e *entry) bool {
	_, dirty := n.status[name]
	switch {
	case n.removed:
		return e.setIndex
	case e.setIndex && !e.intended && !slices.Equal(e.index, n.index[name]):
		return true
	case e.intended && n.status[name].unstaged != 'A':
		return true
	case e.work == asIndexed:
		return dirty && n.status[name].unstaged != '.'
	case e.work == absent:
		now := n.occupant(name)
		return now != nil && !now.IsDir()
	}
	return false
}

// addCleanPaths adds what was as HEAD had it, and is no longer. It also notes where HEAD is now.
func (n *comparison) addCleanPaths() error {
	after, err := n.readHead()
	tree, noTree := n.treeBefore()
	if err := cmp.Or(err, noTree); err != nil {
		return err
	}
	n.after = after
	args := append([]string{"diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=dirty", tree, "--"}, fewPaths(n.only)...)
	out, err := n.git.With("--literal-pathspecs").Output(args...)
	before := map[string][]string{}
	for name, r := range n.status {
		before[name] = r.index
	}
	for _, found := range readRawDiff(out) {
		before[found.name] = indexEntry(found.oldMode, found.oldObject, "0")
	}
	for name, index := range before {
		e := n.paths[name]
		if e == nil {
			e = &entry{work: asIndexed}
			if n.indexOnly || n.status[name].submodule && n.realFolder(name) {
				e.work = untouched
			} else if len(index) == 0 {
				e.work = absent
			}
			n.paths[name] = e
		}
		if !e.setIndex {
			e.index, e.setIndex = index, true
		}
	}
	for _, name := range n.sparse {
		if e := n.paths[name]; e != nil && e.work == asIndexed {
			e.work = sparse
		}
	}
	return err
}

// readHead asks afresh, where the shared answers would give the state before the call.
func (c *checkout) readHead() (head, error) {
	client := c.git
	client.Answers = &git.Answers{}
	repo, err := client.StartRepo("").Wait()
	if repo == nil {
		return head{}, cmp.Or(err, fmt.Errorf("%s is no longer a repository", c.gitDir))
	}
	return head{repo.Branch, repo.Head}, err
}
