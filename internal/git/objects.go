package git

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
)

// Gitlink is the mode of a submodule's entry in a tree or the index.
const Gitlink = "160000"

// IsID reports whether s is the full id of an object.
func IsID(s string) bool {
	return (len(s) == 2*sha1.Size || len(s) == 2*sha256.Size) && strings.Trim(s, "0123456789abcdef") == ""
}

// Resolve returns the object that rev names, or "" if it names none.
func (g Client) Resolve(rev string) (string, error) {
	out, err := g.Ask("rev-parse", "-q", "--verify", "--end-of-options", rev).Output()
	if Exited(err, 1, 128) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// Peel returns the object of a kind, such as "commit", that rev leads to, or "".
func (g Client) Peel(rev, kind string) (object string, err error) {
	if strings.Contains(rev, ":") { // ":/text" and "rev:path" would take a suffix for their own
		rev, err = g.Resolve(rev)
	}
	if rev == "" || err != nil {
		return "", err
	}
	return g.Resolve(rev + "^{" + kind + "}")
}

// Branch returns the commit of a local branch, or "" if there is no such branch.
func (g Client) Branch(name string) (string, error) {
	out, err := g.Ask("show-ref", "--hash", "--verify", "refs/heads/"+name).Output()
	if Exited(err, 1, 128) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// Parents returns those of a commit that was just made.
func (g Client) Parents(commit string) ([]string, error) {
	out, err := g.Output("rev-parse", commit+"^@")
	return strings.Fields(out), err
}

// EmptyTree returns the id of the tree without files, which depends on the repository's hash.
func (g Client) EmptyTree() (string, error) {
	out, err := g.Output("hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(out), err
}

// Blob returns at most limit bytes of a blob.
func (g Client) Blob(name string, limit int64) ([]byte, error) {
	query := g.Start("cat-file", "blob", name)
	data, err := io.ReadAll(io.LimitReader(query, limit))
	if ended := query.Close(); int64(len(data)) < limit {
		err = cmp.Or(err, ended)
	}
	return data, err
}

// BlobID returns the name that git has for some content, under the hash of another id. It is "" if the content cannot be read.
func BlobID(content io.Reader, size int64, like string) string {
	sum := sha1.New()
	if len(like) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", size)
	buffer := make([]byte, min(size+1, 64<<10))
	if _, err := io.CopyBuffer(sum, io.LimitReader(content, size), buffer); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// IsBlob reports whether id names a blob with this content.
func IsBlob(id, content string) bool {
	return BlobID(strings.NewReader(content), int64(len(content)), id) == id
}
