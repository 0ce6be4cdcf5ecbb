package snapshot

import (
	"maps"
	"slices"
	"strings"

	"gitlatch/internal/git"
)

// Past these limits, content counts as lost without a search. So it does whenever git fails to answer.
const (
	searchedFiles   = 1000 // untracked ones
	searchedSize    = 64 << 20
	searchedCommits = "--max-count=1000"
	searchedMerges  = 32
)

// findLost marks the changed files and the staged content that are nowhere else now.
func (n *comparison) findLost(newer []*checkout) {
	work, staged := n.candidates(func(name string, _ *entry) bool { return n.changed[name] })
	for _, other := range newer { // a nested call has saved it, and said so
		n.dropSavedIn(other, work, staged)
	}
	if n.kind != repositories && len(work)+len(staged) > 0 {
		n.dropStillHeld(work, staged)
	}
	for name, e := range n.paths {
		_, workLost := work[name]
		_, e.staged = staged[name]
		e.lost = workLost || e.staged
	}
}

// candidates returns the content that may be lost, as ids by path. Those of the files are not known yet.
func (c *checkout) candidates(changed func(string, *entry) bool) (work, staged map[string]string) {
	work, staged = map[string]string{}, map[string]string{}
	for name, e := range c.paths {
		if e.staged {
			staged[name] = objectOf(e.index[0])
		}
		if changed(name, e) {
			work[name] = ""
		}
	}
	return work, staged
}

func (c *checkout) dropSavedIn(other *checkout, work, staged map[string]string) {
	if other.workTree != c.workTree {
		return
	}
	for name, theirs := range other.paths {
		if _, changed := work[name]; changed && theirs.work == saved && c.paths[name].equals(theirs.copyPath) {
			delete(work, name)
		}
		if len(theirs.index) > 0 && staged[name] == objectOf(theirs.index[0]) {
			delete(staged, name)
		}
	}
}

// dropStillHeld takes out of work and staged what git or the work tree still has. The cheap looks come first.
func (n *comparison) dropStillHeld(work, staged map[string]string) {
	like, _ := n.treeBefore()
	untracked := 0
	for name := range work {
		if !n.paths[name].setIndex {
			untracked++
		}
	}
	for name := range work {
		if e := n.paths[name]; e.setIndex || untracked <= searchedFiles {
			work[name] = e.id(like)
		}
	}
	drop := func(held map[string]bool) {
		maps.DeleteFunc(work, func(_, id string) bool { return id != "" && held[id] })
		maps.DeleteFunc(staged, func(_, id string) bool { return held[id] })
	}
	drop(n.nearAtHand(work, staged))
	if len(work)+len(staged) == 0 {
		return
	}
	n.look()
	drop(n.indexedOrMoved(work, like))
	maps.DeleteFunc(staged, func(name, id string) bool { return n.occupant(name) != nil && fileIsBlob(n.abs(name), id) })
	drop(n.committed(work, staged))
	if n.convert(work, staged) {
		drop(n.indexedOrMoved(work, like))
		drop(n.committed(work, staged))
	}
	if len(work) <= searchedMerges {
		maps.DeleteFunc(work, func(name, _ string) bool { return n.carriedOver(name) || n.onlyConflicts(name) })
	}
	if len(staged) <= searchedMerges && n.before.commit != "" {
		maps.DeleteFunc(staged, n.stagedCarriedOver)
	}
}

// nearAtHand returns the content that the index has at the same paths, and that is new in HEAD, the
// latest stash or the last merge. Most calls that lose nothing end here, whatever the size of the checkout.
func (n *comparison) nearAtHand(work, staged map[string]string) map[string]bool {
	roots := strings.Fields("HEAD " + n.autoMerge)
	if !n.editsOnly { // nobody looks for their edits in a stash that a hook has made
		roots = append(roots, "refs/stash")
	}
	objects := n.git.Feed(git.Lines(append(roots, git.Not(n.before.commit)...)), "rev-list", "--max-count=8",
		"--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	held := map[string]bool{}
	if !n.removed {
		index, _ := n.readIndex(slices.AppendSeq(slices.Collect(maps.Keys(work)), maps.Keys(staged)))
		for _, entries := range index {
			held[objectOf(entries[0])] = true
		}
	}
	out, _ := objects.Output()
	for id := range strings.FieldsSeq(out) {
		held[id] = true
	}
	return held
}

// indexedOrMoved returns the content of the index, and of the modified or named files that the call has written.
func (n *comparison) indexedOrMoved(work map[string]string, like string) map[string]bool {
	held := make(map[string]bool, len(n.index))
	for _, entries := range n.index {
		held[objectOf(entries[0])] = true
	}
	if len(work) == 0 {
		return held
	}
	for _, name := range slices.AppendSeq(slices.Clone(n.files), maps.Keys(n.status)) {
		e := n.paths[name]
		written := e == nil || e.work != saved || n.changed[name]
		if written && n.occupant(name) != nil {
			held[(&entry{copyPath: n.abs(name)}).id(like)] = true
		}
	}
	return held
}

// committed returns the content of the latest commits, reflogs and stashes included. It asks only
// if git has any of the wanted objects at all.
func (n *comparison) committed(work, staged map[string]string) map[string]bool {
	wanted := slices.AppendSeq(slices.Collect(maps.Values(work)), maps.Values(staged))
	wanted = slices.DeleteFunc(wanted, func(id string) bool { return id == "" })
	gone := missing(n.git, wanted)
	maps.DeleteFunc(staged, func(_, id string) bool { return gone[id] }) // a damaged index names objects that were never there
	if !slices.ContainsFunc(wanted, func(id string) bool { return !gone[id] }) {
		return nil
	}
	history := []string{"--all", "--reflog"}
	if n.editsOnly {
		history = []string{"--branches"}
	}
	latest, _ := n.git.Output(append([]string{"rev-list", searchedCommits}, history...)...)
	roots := slices.Concat(strings.Fields(latest), n.named, strings.Fields(n.before.commit+" "+n.pending["MERGE_HEAD"]))
	return n.objectsOf(append(roots, strings.Fields(n.autoMerge)...))
}

func (c *checkout) objectsOf(roots []string) map[string]bool {
	objects := map[string]bool{}
	out, _ := c.git.Feed(git.Lines(roots), "rev-list", "--objects", "--no-object-names", "--no-walk",
		"--missing=allow-any", "--ignore-missing", "--stdin").Output()
	for id := range strings.FieldsSeq(out) {
		objects[id] = true
	}
	return objects
}
