// Package grant stores a person's exceptions, each for one call in one repository.
package grant

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Lifetime is how long a grant waits for its call.
const Lifetime = 10 * time.Minute

var format = files.Format{Name: "gitlatch-grant", Version: 1}

// Grant lets one call run as typed.
type Grant struct {
	By     string
	Reason string
	Event  string // the refusal that it answers, if any

	path string
}

// Digest names a call in the log by its raw words and its repository. The log holds the words only
// redacted, so a salt that stays in the repository keeps its readers from testing guesses at a
// password. If the salt cannot be stored, nor could a grant, and the result is "".
func Digest(repo *git.Repo, words []string) string {
	if !files.Exists(saltPath(repo)) && files.MakeDir(repo.StateDir()) == nil {
		makeSalt(saltPath(repo))
	}
	return salted(repo, words)
}

func makeSalt(path string) {
	draft := path + "." + audit.NewID()
	if files.Replace(draft, []byte(audit.NewID()+audit.NewID()+"\n"), 0o644) != nil {
		return
	}
	defer os.Remove(draft)
	// A link, unlike a rename, leaves the salt of a call that was quicker. Not every file system has links.
	if err := os.Link(draft, path); err != nil && !files.Exists(path) {
		_ = os.Rename(draft, path)
	}
}

func saltPath(repo *git.Repo) string { return repo.StateDir() + "/salt" }

func salted(repo *git.Repo, words []string) string {
	salt, err := files.Read(saltPath(repo), 1024, 0)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256([]byte(string(salt) + repo.CommonDir + "\x00" + strings.Join(words, "\x00")))
	return hex.EncodeToString(sum[:])
}

func path(repo *git.Repo, digest string) string { return repo.StateDir() + "/grant-" + digest }

// Give stores a grant for the call with a digest. The file belongs to the repository's owner,
// unless the policy's allow setting asks for root: then its owner is the proof.
func Give(repo *git.Repo, digest string, g Grant, allow string) error {
	if _, err := hex.DecodeString(digest); err != nil || len(digest) != 2*sha256.Size {
		return errors.New("the event names no call that can be granted")
	}
	if err := files.MakeDir(repo.StateDir()); err != nil {
		return err
	}
	file := path(repo, digest)
	err := format.Write(file, [][]string{{time.Now().UTC().Format(time.RFC3339), g.By, g.Reason, g.Event}}, 0o644)
	if err != nil || allow != config.AllowRoot {
		return err
	}
	return os.Lchown(file, os.Geteuid(), -1)
}

// Find returns the grant that waits for a call, if the policy's allow setting accepts it.
func Find(repo *git.Repo, words []string, allow string) *Grant {
	digest := salted(repo, words)
	file := path(repo, digest)
	var info syscall.Stat_t
	if digest == "" || allow == config.AllowNever || syscall.Lstat(file, &info) != nil || allow == config.AllowRoot && info.Uid != 0 {
		return nil
	}
	rows, err := format.Read(file)
	if err != nil || len(rows) != 1 || len(rows[0]) != 4 {
		return nil
	}
	given, err := time.Parse(time.RFC3339, rows[0][0])
	if age := time.Since(given); err != nil || age < 0 || age > Lifetime {
		return nil
	}
	return &Grant{By: rows[0][1], Reason: rows[0][2], Event: rows[0][3], path: file}
}

// Use spends the grant. Of parallel calls, only one succeeds.
func (g *Grant) Use() bool { return g.path == "" || os.Remove(g.path) == nil }
