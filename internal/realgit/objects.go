package realgit

import (
	"cmp"
	"io"
	"strings"

	"gitlatch/internal/gitfiles"
)

// Resolve returns the object that rev names, or "" if it names none.
func (g Git) Resolve(rev string) (string, error) {
	out, err := g.Ask("rev-parse", "-q", "--verify", "--end-of-options", rev).Output()
	if Exited(err, 1, 128) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// Peel returns the object of a kind, such as "commit", that rev leads to, or "".
func (g Git) Peel(rev, kind string) (object string, err error) {
	if known := g.ordinary(); known != nil && kind == "commit" {
		if commit, err := known.Resolve(rev); err == nil {
			return commit, nil
		}
	}
	if strings.Contains(rev, ":") { // ":/text" and "rev:path" would take a suffix for their own
		rev, err = g.Resolve(rev)
	}
	if rev == "" || err != nil {
		return "", err
	}
	return g.Resolve(rev + "^{" + kind + "}")
}

// Branch returns the commit of a local branch, or "" if there is no such branch.
func (g Git) Branch(name string) (string, error) {
	if known := g.ordinary(); known != nil {
		if commit, err := known.Tip(name); err == nil {
			return commit, nil
		}
	}
	out, err := g.Ask("show-ref", "--hash", "--verify", "refs/heads/"+name).Output()
	if Exited(err, 1, 128) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// TopEntry returns the object that a commit has for a name at its top, or "".
func (g Git) TopEntry(commit, name string) (string, error) {
	if known := g.ordinary(); known != nil {
		if object, err := known.TopEntry(commit, name); err == nil {
			return object, nil
		}
	}
	return g.Resolve(commit + ":" + name)
}

// Parents returns those of a commit that was just made.
func (g Git) Parents(commit string) ([]string, error) {
	if known := g.ordinary(); known != nil {
		if _, parents, err := known.Commit(commit); err == nil {
			return parents, nil
		}
	}
	out, err := g.Output("rev-parse", commit+"^@")
	return strings.Fields(out), err
}

// EmptyTree returns the id of the tree without files, which depends on the repository's hash.
func (g Git) EmptyTree() (string, error) {
	out, err := g.Output("hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(out), err
}

// Blob returns at most limit bytes of a blob.
func (g Git) Blob(name string, limit int64) ([]byte, error) {
	query := g.Start("cat-file", "blob", name)
	data, err := io.ReadAll(io.LimitReader(query, limit))
	if ended := query.Close(); int64(len(data)) < limit {
		err = cmp.Or(err, ended)
	}
	return data, err
}

// IsBlob reports whether an object's id is the SHA-1 of a blob with this content.
func IsBlob(id, content string) bool {
	return gitfiles.Hash("blob", []byte(content)) == id
}
