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
	"gitlatch/internal/files"
	"gitlatch/internal/realgit"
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

// Digest names a call by its raw words, which the log holds only redacted, and its repository.
func Digest(repo *realgit.Repo, words []string) string {
	sum := sha256.Sum256([]byte(repo.CommonDir + "\x00" + strings.Join(words, "\x00")))
	return hex.EncodeToString(sum[:])
}

func path(repo *realgit.Repo, digest string) string { return repo.StateDir() + "/grant-" + digest }

// Give stores a grant for the call with a digest.
func Give(repo *realgit.Repo, digest string, g Grant) error {
	if _, err := hex.DecodeString(digest); err != nil || len(digest) != 2*sha256.Size {
		return errors.New("the event names no call that can be granted")
	}
	if err := files.MakeDir(repo.StateDir()); err != nil {
		return err
	}
	file := path(repo, digest)
	if err := format.Write(file, [][]string{{time.Now().UTC().Format(time.RFC3339), g.By, g.Reason, g.Event}}, 0o644); err != nil {
		return err
	}
	// The file's owner shows who granted it.
	return os.Lchown(file, os.Geteuid(), -1)
}

// Find returns the grant that waits for a call, if the policy's allow setting accepts it.
func Find(repo *realgit.Repo, digest, allow string) *Grant {
	file := path(repo, digest)
	var info syscall.Stat_t
	if allow == config.AllowNever || syscall.Lstat(file, &info) != nil || allow == config.AllowRoot && info.Uid != 0 {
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
