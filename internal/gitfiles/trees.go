package gitfiles

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"
	"syscall"

	"gitlatch/internal/files"
)

// Commit returns a commit's tree and parents.
func (r *Repo) Commit(id string) (tree string, parents []string, err error) {
	content, err := r.objects.read("commit", id)
	if err != nil {
		return "", nil, err
	}
	for line := range bytes.Lines(content) {
		switch field, id, _ := strings.Cut(strings.TrimSpace(string(line)), " "); field {
		case "tree":
			tree = cmp.Or(tree, id)
		case "parent":
			parents = append(parents, id)
		default:
			return tree, parents, nil
		}
	}
	return "", nil, errUnusual
}

// treeEntry points into the tree that it is from.
type treeEntry struct{ mode, name, id []byte }

func (e treeEntry) isFolder() bool { return string(e.mode) == "40000" }

func (e treeEntry) version() Version { return Version{string(e.mode), hex.EncodeToString(e.id)} }

// cutEntry returns a tree's first entry and the rest, or with an empty tree an empty entry.
func cutEntry(tree []byte) (entry treeEntry, rest []byte, err error) {
	modeAndName, rest, _ := bytes.Cut(tree, []byte{0})
	entry.mode, entry.name, _ = bytes.Cut(modeAndName, []byte{' '})
	switch string(entry.mode) {
	case "40000", "100644", "100755", "120000", Gitlink:
		if len(rest) >= sha1.Size && len(entry.name) > 0 {
			entry.id = rest[:sha1.Size]
			return entry, rest[sha1.Size:], nil
		}
	}
	if len(tree) > 0 {
		err = errUnusual
	}
	return treeEntry{}, nil, err
}

// TopEntry returns the id that a commit has for a name at its top, or "" if it has none.
func (r *Repo) TopEntry(commit, name string) (string, error) {
	id, _, err := r.Commit(commit)
	if err != nil {
		return "", err
	}
	tree, err := r.objects.read("tree", id)
	for entry := (treeEntry{}); err == nil && len(tree) > 0; {
		if entry, tree, err = cutEntry(tree); string(entry.name) == name {
			return hex.EncodeToString(entry.id), err
		}
	}
	return "", err
}

// Change is a path that differs between two trees.
type Change struct {
	Path     string
	Old, New Version
}

// Gitlink is the mode of a submodule.
const Gitlink = "160000"

// Version is what a tree has at a path. It is empty if there is nothing.
type Version struct{ Mode, ID string }

// Blob returns the id, unless it is that of a submodule's commit.
func (v Version) Blob() string {
	if v.Mode == Gitlink {
		return ""
	}
	return v.ID
}

// Changes compares a commit with another, or with the index if tip is empty. It lists what
// git diff --raw --no-renames does.
func (r *Repo) Changes(base, tip string) ([]Change, error) {
	r.objects.inflated = 0
	before, _, err := r.Commit(base)
	var after string
	if err == nil && tip == "" {
		after, err = r.stagedTree()
	} else if err == nil {
		after, _, err = r.Commit(tip)
	}
	if err != nil {
		return nil, err
	}
	return r.compare(nil, "", [2]string{before, after})
}

// compare walks two trees side by side, and appends their differences. An empty id is an empty tree.
func (r *Repo) compare(changes []Change, folder string, ids [2]string) (_ []Change, err error) {
	const maxPath = 4096
	if len(folder) > maxPath {
		return nil, errUnusual
	}
	var trees [2][]byte
	for side, id := range ids {
		if id != "" && err == nil {
			trees[side], err = r.objects.read("tree", id)
		}
	}
	for err == nil && len(trees[0])+len(trees[1]) > 0 {
		before, restBefore, errBefore := cutEntry(trees[0])
		after, restAfter, errAfter := cutEntry(trees[1])
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, err
		}
		name := after.name
		switch order := compareNames(before, after); {
		case order < 0:
			name, after, restAfter = before.name, treeEntry{}, trees[1]
		case order > 0:
			before, restBefore = treeEntry{}, trees[0]
		}
		switch trees = [2][]byte{restBefore, restAfter}; {
		case bytes.Equal(before.id, after.id) && bytes.Equal(before.mode, after.mode):
		case before.isFolder() || after.isFolder():
			changes, err = r.compare(changes, folder+string(name)+"/", [2]string{before.version().ID, after.version().ID})
		default:
			changes = append(changes, Change{folder + string(name), before.version(), after.version()})
		}
	}
	return changes, err
}

// compareNames orders entries as a tree does, where a folder's name ends in a slash. No entry comes last.
func compareNames(a, b treeEntry) int {
	if a.name == nil || b.name == nil {
		return len(b.name) - len(a.name)
	}
	key := func(e treeEntry) []byte {
		if e.isFolder() {
			return append(slices.Clip(e.name), '/')
		}
		return e.name
	}
	return bytes.Compare(key(a), key(b))
}

// Blob returns a blob's content, which is valid until the next call. If path is not empty, the
// work tree's file there is tried first: it needs no inflating.
func (r *Repo) Blob(id, path string) ([]byte, error) {
	if path != "" {
		var err error
		if r.buffer, err = files.ReadInto(r.buffer, r.WorkTree+"/"+path, maxWorkTreeFile, syscall.O_NOFOLLOW); err == nil && Hash("blob", r.buffer) == id {
			return r.buffer, nil
		}
	}
	return r.objects.read("blob", id)
}
