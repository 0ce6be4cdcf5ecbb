// Package latch stores what a repository has to keep: its gates, and a checkout's branch.
package latch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

var latchFormat = files.Format{Name: "gitlatch-latch", Version: 1}

// Gate is a gate as it was last seen.
type Gate struct {
	Event    string
	Name     string // of a hook in config; empty for a file
	Setting  string // core.hooksPath as it was written, or a config hook's command
	Scope    string // of that setting; empty for the default folder
	Worktree string // set if only one worktree has that setting
	Manager  string
	Link     string // where the hook points, if it is a symbolic link
	Source   string // the script or husky 4's config, from the top of the work tree, if it lies there
	Tracked  bool   // its script or its manager's config is known to be in the history
	Digest   string
}

// Is reports whether two records are of the same gate.
func (g Gate) Is(other Gate) bool {
	return g.Event == other.Event && g.Name == other.Name && g.Worktree == other.Worktree
}

// Path returns the latch's file.
func Path(repo *git.Repo) string { return repo.StateDir() + "/latch" }

// Read returns the latched gates, and whether there is a latch. A damaged one is an error.
func Read(repo *git.Repo) ([]Gate, bool, error) {
	rows, err := latchFormat.Read(Path(repo))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	var gates []Gate
	for _, row := range rows {
		if len(row) != 10 {
			return nil, true, fmt.Errorf("%s: %w", Path(repo), files.ErrDamaged)
		}
		gates = append(gates, Gate{row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8] == "true", row[9]})
	}
	return gates, true, err
}

// CopyPath returns where the latch keeps a copy of a hook file that nothing else could restore.
func CopyPath(repo *git.Repo, event string) string { return repo.StateDir() + "/copy-of-" + event }

// Update is what a call has learnt about the gates.
type Update struct {
	Put      []Gate // new, or in place of the same gate
	Drop     []Gate
	Tracked  []Gate   // found in the history
	Copy     []string // hook files to keep a copy of
	Reset    bool     // forget the old latch first, even a damaged one
	Observed bool     // the policy only observes
}

// Apply writes the update. It reads the latch again under a lock, so parallel calls lose nothing.
func (u Update) Apply(repo *git.Repo) error {
	if err := files.MakeDir(repo.StateDir()); err != nil {
		return err
	}
	dir, err := files.LockDir(repo.StateDir())
	if err != nil {
		return err
	}
	defer dir.Close()
	var gates []Gate
	if !u.Reset {
		gates, _, err = Read(repo)
		if err != nil {
			return err
		}
	}
	gates = slices.DeleteFunc(gates, func(g Gate) bool { return slices.ContainsFunc(u.Drop, g.Is) || slices.ContainsFunc(u.Put, g.Is) })
	for _, hook := range u.Copy {
		const largestHook = 64 << 20
		info, missing := os.Stat(hook)
		if data, err := files.Read(hook, largestHook, 0); err == nil && missing == nil {
			if err := files.Replace(CopyPath(repo, filepath.Base(hook)), data, info.Mode()&0o644); err != nil {
				return err
			}
		}
	}
	var rows [][]string
	for _, g := range append(gates, u.Put...) {
		g.Tracked = g.Tracked || slices.ContainsFunc(u.Tracked, g.Is)
		rows = append(rows, []string{g.Event, g.Name, g.Setting, g.Scope, g.Worktree, g.Manager, g.Link, g.Source, strconv.FormatBool(g.Tracked), g.Digest})
	}
	if err := latchFormat.Write(Path(repo), rows, 0o644); err != nil || u.Observed == Observed(repo) {
		return err
	}
	if u.Observed {
		return files.Replace(observedPath(repo), nil, 0o644)
	}
	return os.Remove(observedPath(repo))
}

func observedPath(repo *git.Repo) string { return repo.StateDir() + "/observed" }

// Observed reports whether the latch was last used under a policy that only observes.
func Observed(repo *git.Repo) bool { return files.Exists(observedPath(repo)) }
