package gitfiles

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const idLength = 2 * sha1.Size

func (r *Repo) readHead() error {
	data, err := readFile(r.GitDir+"/HEAD", syscall.O_NOFOLLOW)
	if err != nil {
		return err
	}
	if branch, attached := strings.CutPrefix(strings.TrimSuffix(string(data), "\n"), "ref: refs/heads/"); attached {
		r.Branch = branch
		r.Head, err = r.readRef("refs/heads/" + branch)
	} else {
		r.Head, err = objectID(data)
	}
	return err
}

// Tip returns the commit of a local branch, or "" if there is no such branch.
func (r *Repo) Tip(branch string) (string, error) {
	commit, err := r.readRef("refs/heads/" + branch)
	if commit != "" && err == nil {
		_, err = r.objects.read("commit", commit)
	}
	return commit, err
}

// Resolve returns the commit that HEAD, a whole id or a ref's short name stands for, or with ~N an ancestor.
func (r *Repo) Resolve(revision string) (string, error) {
	name, count, back := strings.Cut(revision, "~")
	steps, err := strconv.ParseUint(cmp.Or(count, "1"), 10, 6)
	if !back {
		steps = 0
	} else if err != nil || !isAbsent(r.CommonDir+"/shallow") || !isAbsent(r.CommonDir+"/info/grafts") {
		return "", errUnusual
	}
	for commit := r.named(name); ; steps-- {
		_, parents, err := r.Commit(commit)
		if steps == 0 {
			return commit, err
		} else if len(parents) == 0 {
			return "", errUnusual
		}
		commit = parents[0]
	}
}

// Names that begin so are whole already, or each worktree's own.
var specialNames = []string{"@", "refs", "main-worktree", "worktrees", "bisect", "rewritten", "worktree"}

// named returns "" if only git can tell.
func (r *Repo) named(name string) string {
	switch first, _, _ := strings.Cut(name, "/"); {
	case name == "HEAD":
		return r.Head
	case len(name) == idLength:
		id, _ := objectID([]byte(name))
		return id
	case slices.Contains(specialNames, first) || !isAbsent(r.GitDir+"/"+name) || !isAbsent(r.CommonDir+"/"+name):
		return ""
	}
	for _, folder := range []string{"refs/", "refs/tags/", "refs/heads/", "refs/remotes/"} { // in git's order
		if id, err := r.readRef(folder + name); id != "" || err != nil {
			return id
		}
	}
	return ""
}

func (r *Repo) readRef(name string) (string, error) {
	if !isPlainName(name) {
		return "", errUnusual
	}
	// The loose ref comes first: git packs a ref before it deletes that.
	if data, err := readFile(r.CommonDir+"/"+name, syscall.O_NOFOLLOW); !missing(err) {
		id, bad := objectID(data)
		return id, cmp.Or(err, bad)
	}
	packed, err := r.packedRefs()
	before, _, found := bytes.Cut(packed, []byte(" "+name+"\n"))
	if err != nil || !found {
		return "", err
	}
	return objectID(before[bytes.LastIndexByte(before, '\n')+1:])
}

func (r *Repo) packedRefs() ([]byte, error) {
	data, err := readFile(r.CommonDir+"/packed-refs", 0)
	if missing(err) {
		return nil, nil
	} else if err == nil && len(data) > 0 && data[len(data)-1] != '\n' || bytes.IndexByte(data, '\r') >= 0 {
		return nil, errUnusual
	}
	return data, err
}

// mayReplaceObjects reports whether git replace may have put one object in another's place.
func (r *Repo) mayReplaceObjects() bool {
	packed, err := r.packedRefs()
	return err != nil || !isAbsent(r.CommonDir+"/refs/replace") || bytes.Contains(packed, []byte(" refs/replace/"))
}

func objectID(line []byte) (string, error) {
	id := strings.TrimSuffix(string(line), "\n")
	if len(id) != idLength || strings.Trim(id, "0123456789abcdef") != "" || strings.Trim(id, "0") == "" {
		return "", errUnusual
	}
	return id, nil
}

// isPlainName accepts a little less than git-check-ref-format(1) does.
func isPlainName(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".") || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return !strings.Contains(name, "..") && !strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune("~^:?*[\\{\x7f", c) })
}
