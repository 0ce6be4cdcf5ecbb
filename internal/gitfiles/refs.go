package gitfiles

import (
	"bytes"
	"cmp"
	"crypto/sha1"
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
		r.Head, err = r.readBranch(branch)
	} else {
		r.Head, err = objectID(data)
	}
	return err
}

// Tip returns the commit of a local branch, or "" if there is no such branch.
func (r *Repo) Tip(branch string) (string, error) {
	commit, err := r.readBranch(branch)
	if commit != "" && err == nil {
		_, err = r.objects.read("commit", commit)
	}
	return commit, err
}

func (r *Repo) readBranch(name string) (string, error) {
	if !isPlainName(name) {
		return "", errUnusual
	}
	// The loose ref comes first: git packs a ref before it deletes that.
	if data, err := readFile(r.CommonDir+"/refs/heads/"+name, syscall.O_NOFOLLOW); !missing(err) {
		id, bad := objectID(data)
		return id, cmp.Or(err, bad)
	}
	packed, err := r.packedRefs()
	before, _, found := bytes.Cut(packed, []byte(" refs/heads/"+name+"\n"))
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
