package latch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

var pinFormat = files.Format{Name: "gitlatch-pin", Version: 1}

// pinPath is in the checkout's own git folder, so other worktrees stay free.
func pinPath(repo *git.Repo) string { return repo.GitDir + "/gitlatch/pin" }

// Pinned returns the branch that the checkout is pinned to, or "".
func Pinned(repo *git.Repo) (string, error) {
	rows, err := pinFormat.Read(pinPath(repo))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case len(rows) != 1:
		return "", &fs.PathError{Op: "read", Path: pinPath(repo), Err: files.ErrDamaged}
	}
	return rows[0][0], nil
}

// Pin holds the checkout on its current branch.
func Pin(repo *git.Repo) error {
	if err := files.MakeDir(filepath.Dir(pinPath(repo))); err != nil {
		return err
	}
	return pinFormat.Write(pinPath(repo), [][]string{{repo.Branch}}, 0o644)
}

// Unpin frees the checkout.
func Unpin(repo *git.Repo) error { return os.Remove(pinPath(repo)) }
