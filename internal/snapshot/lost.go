package snapshot

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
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
		if _, changed := work[name]; changed && theirs.work == saved && c.paths[name].equals(theirs.stored) {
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
}

func (e *entry) id(like string) string {
	content, err := e.open()
	if err != nil {
		return ""
	}
	if content.size > searchedSize {
		_ = content.Close()
		return ""
	}
	return content.id(like)
}

// nearAtHand returns the content that the index has at the same paths, and that is new in HEAD, the
// latest stash or the last merge. Most calls that lose nothing end here, whatever the size of the checkout.
func (n *comparison) nearAtHand(work, staged map[string]string) map[string]bool {
	roots := strings.Fields("HEAD refs/stash " + n.autoMerge)
	objects := n.git.Feed(lines(append(roots, git.Not(n.before.commit)...), "\n"), "rev-list", "--max-count=8",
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

// indexedOrMoved returns the content of the index, and of modified files that the call has written.
func (n *comparison) indexedOrMoved(work map[string]string, like string) map[string]bool {
	held := make(map[string]bool, len(n.index))
	for _, entries := range n.index {
		held[objectOf(entries[0])] = true
	}
	if len(work) == 0 {
		return held
	}
	for name, r := range n.status {
		e := n.paths[name]
		if written := e == nil || e.work != saved || n.changed[name]; written && r.unstaged != '.' && n.occupant(name) != nil {
			held[(&entry{stored: n.abs(name)}).id(like)] = true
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
	latest, _ := n.git.Output("rev-list", searchedCommits, "--all", "--reflog")
	roots := slices.Concat(strings.Fields(latest), n.named, strings.Fields(n.before.commit+" "+n.pending["MERGE_HEAD"]))
	return n.objectsOf(append(roots, strings.Fields(n.autoMerge)...))
}

func (c *checkout) objectsOf(roots []string) map[string]bool {
	objects := map[string]bool{}
	out, _ := c.git.Feed(lines(roots, "\n"), "rev-list", "--objects", "--no-object-names", "--no-walk",
		"--missing=allow-any", "--ignore-missing", "--stdin").Output()
	for id := range strings.FieldsSeq(out) {
		objects[id] = true
	}
	return objects
}

// convert allows for line endings and filters, by which git stores a file under another id. It
// drops staged content that its file still has, and reports whether any id in work has changed.
func (n *comparison) convert(work, staged map[string]string) (changed bool) {
	if !n.converts {
		return false
	}
	var present, held []string
	for name := range staged {
		if info := n.occupant(name); info != nil && info.Mode().IsRegular() {
			present = append(present, name)
		}
	}
	for name, id := range n.convertedIDs(n.workTree, present) {
		if staged[name] == id {
			delete(staged, name)
		}
	}
	scratch, err := os.MkdirTemp("", "gitlatch-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(scratch)
	made := map[string]bool{}
	for name, id := range work {
		if e := n.paths[name]; id != "" && !isLink(e.mode) && makeFolders(filepath.Dir(scratch+"/"+name), scratch, made) == nil && e.copyTo(scratch+"/"+name) == nil {
			held = append(held, name)
		}
	}
	for dir := range made {
		_ = copyFile(n.workTree+dir[len(scratch):]+"/.gitattributes", dir+"/.gitattributes")
	}
	_ = copyFile(n.abs(".gitattributes"), scratch+"/.gitattributes")
	for name, id := range n.convertedIDs(scratch, held) {
		changed = changed || work[name] != id
		work[name] = id
	}
	return changed
}

func (n *comparison) convertedIDs(workTree string, names []string) map[string]string {
	names = slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, "\n\r\"") })
	if len(names) == 0 {
		return nil
	}
	client := n.git.In(workTree).With("--git-dir="+n.gitDir, "--work-tree="+workTree)
	out, _ := client.Feed(lines(names, "\n"), "hash-object", "--stdin-paths").Output()
	ids := map[string]string{}
	for i, id := range strings.Fields(out) {
		ids[names[i]] = id
	}
	return ids
}

func (e *entry) copyTo(path string) error {
	content, err := e.open()
	if err != nil {
		return err
	}
	return content.writeTo(path)
}

// carriedOver reports whether a file has changed and still has its edits, as after apply or an
// autostash: merging them into it once more changes nothing.
func (n *comparison) carriedOver(name string) bool {
	e := n.paths[name]
	if len(e.index) != 1 || e.unmerged() || isLink(e.mode) || n.status[name].unstaged != 'M' && n.status[name].staged != 'M' {
		return false
	}
	base, errBase := n.git.Blob(objectOf(e.index[0]), smallFile+1)
	now, errNow := files.Read(n.abs(name), smallFile, 0)
	if errBase != nil || errNow != nil || e.content == nil || len(base) > smallFile {
		return false
	}
	merged, err := n.mergeFiles(string(now), string(base), *e.content)
	return err == nil && merged == string(now)
}

// onlyConflicts reports whether a file was as git wrote it at a conflict. Not every command leaves
// a record of that in AUTO_MERGE.
func (n *comparison) onlyConflicts(name string) bool {
	e := n.paths[name]
	if len(e.index) < 2 || e.content == nil {
		return false
	}
	stages := map[string]string{} // a file that both sides add has no base
	for _, indexed := range e.index {
		content, err := n.git.Blob(objectOf(indexed), smallFile+1)
		if err != nil || len(content) > smallFile {
			return false
		}
		stages[indexed[len(indexed)-1:]] = string(content)
	}
	merged, _ := n.mergeFiles(stages["2"], stages["1"], stages["3"])
	return merged != "" && withoutLabels(merged) == withoutLabels(*e.content)
}

func withoutLabels(conflicted string) string {
	var plain strings.Builder
	for line := range strings.Lines(conflicted) {
		if marker, _, _ := strings.Cut(line, " "); among("<<<<<<< ||||||| >>>>>>>", marker) {
			line = marker + "\n"
		}
		plain.WriteString(line)
	}
	return plain.String()
}

func (c *checkout) mergeFiles(ours, base, theirs string) (string, error) {
	scratch, err := os.MkdirTemp("", "gitlatch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	for name, content := range map[string]string{"/ours": ours, "/base": base, "/theirs": theirs} {
		if err := os.WriteFile(scratch+name, []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	return c.git.Output("merge-file", "--stdout", scratch+"/ours", scratch+"/base", scratch+"/theirs")
}

// lostBlobs returns the staged content that is nowhere else.
func (c *checkout) lostBlobs() []string {
	var blobs []string
	for _, e := range c.paths {
		if e.staged {
			blobs = append(blobs, objectOf(e.index[0]))
		}
	}
	return blobs
}

// packStaged keeps the staged content that git gc would take. What is in a commit is left out, so
// that a purge of that commit takes it.
func (c *checkout) packStaged(path string) (int64, error) {
	wanted := c.lostBlobs()
	if c.autoMerge != "" { // what a merge made of two sides is no loss, and is in no commit either
		merged := c.objectsOf([]string{c.autoMerge})
		for _, e := range c.paths {
			if e.unlikeHead && len(e.index) == 1 && merged[objectOf(e.index[0])] {
				wanted = append(wanted, objectOf(e.index[0]))
			}
		}
	}
	if !files.Exists(c.commonDir) { // a submodule's repository, which is saved as files
		return 0, nil
	}
	gone := missing(c.git, wanted)
	return pack(c.git, slices.DeleteFunc(wanted, func(id string) bool { return gone[id] }), path)
}

func pack(client git.Client, revisions []string, path string) (int64, error) {
	if len(revisions) == 0 {
		return 0, nil
	}
	_ = os.Remove(path) // left by a process that was killed here
	query := client.Feed(lines(revisions, "\n"), "pack-objects", "--revs", "--stdout", "-q", "--missing=allow-any")
	if err := cmp.Or(blob{ReadCloser: query, mode: 0o600}.writeTo(path), query.Close()); err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
