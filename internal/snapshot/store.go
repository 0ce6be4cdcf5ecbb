package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// A snapshot is a folder that holds these. It gets its name only when it is complete.
const (
	aboutFile    = "/about"
	manifestFile = "/manifest"
	packFile     = "/objects.pack"
	filesFolder  = "/files"
	unfinished   = ".part"
)

var aboutFormat = files.Format{Name: "gitlatch-snapshot", Version: 1}

// Snapshot describes one that is stored.
type Snapshot struct {
	ID       string
	Time     time.Time
	Checkout string // where the command ran
	Command  string
	Summary  string
	Size     int64

	dir string
}

// Store is a repository's snapshots.
type Store struct {
	Repo   *git.Repo
	Git    git.Client
	Limits config.Retention
}

func (s Store) dir() string { return s.Repo.StateDir() + "/snapshots" }

// Save stores what a plan names, and makes room for it.
func (s Store) Save(id, command string, plan *Plan) error {
	if err := s.save(id, command, plan); err != nil {
		return err
	}
	s.prune()
	return nil
}

func (s Store) save(id, command string, plan *Plan) error {
	dir := s.dir() + "/" + id + unfinished
	if err := cmp.Or(files.MakeDir(s.Repo.StateDir()), s.makeDir(), makePrivate(dir)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	size, err := plan.saveFiles(dir)
	if err != nil {
		return err
	}
	packed, err := s.pack(plan, dir+packFile)
	if err != nil {
		return err
	}
	about := []string{time.Now().UTC().Format(time.RFC3339Nano), s.portable(s.Repo.Root()), command, plan.Summary(), strconv.FormatInt(size+packed, 10)}
	if err := cmp.Or(plan.write(dir+manifestFile, s.portable(plan.WorkTree)), aboutFormat.Write(dir+aboutFile, [][]string{about}, 0o600)); err != nil {
		return err
	}
	return os.Rename(dir, strings.TrimSuffix(dir, unfinished))
}

// makeDir is private too, unless a group shares the repository.
func (s Store) makeDir() error {
	if parent, err := os.Stat(s.Repo.StateDir()); err != nil || parent.Mode()&0o020 != 0 || files.Exists(s.dir()) {
		return files.MakeDir(s.dir())
	}
	if err := makePrivate(s.dir()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// portable names the main work tree so that a snapshot follows a repository that is moved.
func (s Store) portable(workTree string) string {
	if workTree == s.Repo.Home() {
		return "."
	}
	return workTree
}

// pack keeps staged content and the commits that no other ref holds, which git gc would take.
func (s Store) pack(plan *Plan, path string) (int64, error) {
	var wanted []string
	dropped := []string{"refs/stash"}
	for _, stash := range plan.Stashes {
		wanted = append(wanted, stash.Commit)
	}
	for _, branch := range plan.Branches {
		wanted, dropped = append(wanted, branch.Commit), append(dropped, "refs/heads/"+branch.Name)
	}
	if len(wanted) > 0 {
		refs, err := s.Git.Output("for-each-ref", "--format=%(refname) %(objectname)")
		if err != nil {
			return 0, err
		}
		for _, line := range git.Split(refs, "\n") {
			if name, object, _ := strings.Cut(line, " "); !slices.Contains(dropped, name) {
				wanted = append(wanted, "^"+object)
			}
		}
	}
	var staged strings.Builder
	for _, entry := range plan.Paths {
		for _, indexed := range entry.Index {
			if facts := strings.Fields(indexed); entry.SetIndex && entry.Lost && !entry.Intended && facts[0] != git.Gitlink {
				staged.WriteString(facts[1] + "\n")
			}
		}
	}
	if staged.Len() > 0 { // a damaged index may name objects that are gone, and a reset is its repair
		found, err := s.Git.Feed(strings.NewReader(staged.String()), "cat-file", "--batch-check=%(objectname)").Output()
		if err != nil {
			return 0, err
		}
		wanted = append(wanted, slices.DeleteFunc(git.Split(found, "\n"), func(line string) bool { return strings.HasSuffix(line, " missing") })...)
	}
	if len(wanted) == 0 {
		return 0, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	query := s.Git.Feed(strings.NewReader(strings.Join(wanted, "\n")+"\n"), "pack-objects", "--revs", "--stdout", "-q")
	size, err := io.Copy(file, query)
	return size, cmp.Or(err, query.Close(), file.Close(), files.InheritOwner(path))
}

// List returns the snapshots, newest first, and what kept it from reading any.
func (s Store) List() ([]Snapshot, error) {
	entries, err := os.ReadDir(s.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all []Snapshot
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), unfinished) {
			snapshot, problem := s.Find(entry.Name())
			if problem == nil {
				all = append(all, snapshot)
			} else if !errors.Is(problem, fs.ErrPermission) { // another user's
				err = errors.Join(err, problem)
			}
		}
	}
	slices.SortFunc(all, func(a, b Snapshot) int { return b.Time.Compare(a.Time) })
	return all, err
}

// Find returns one snapshot. If that is damaged, it can still be dropped.
func (s Store) Find(id string) (Snapshot, error) {
	dir := s.dir() + "/" + id
	if id != filepath.Base(id) || strings.Contains(id, ".") || !files.Exists(dir) {
		return Snapshot{}, fmt.Errorf("there is no snapshot %q in this repository", id)
	}
	snapshot := Snapshot{ID: id, dir: dir}
	rows, err := aboutFormat.Read(dir + aboutFile)
	if err != nil || len(rows) != 1 || len(rows[0]) != 5 {
		return snapshot, cmp.Or(err, fmt.Errorf("%s: %w", dir+aboutFile, files.ErrDamaged))
	}
	row := rows[0]
	snapshot.Checkout, snapshot.Command, snapshot.Summary = files.Resolve(s.Repo.Home(), row[1]), row[2], row[3]
	snapshot.Size, _ = strconv.ParseInt(row[4], 10, 64)
	snapshot.Time, err = time.Parse(time.RFC3339Nano, row[0])
	return snapshot, err
}

// Drop frees a snapshot's space. It is renamed first, so that a part of it never passes for whole.
func (s Snapshot) Drop() error {
	if err := os.Rename(s.dir, s.dir+unfinished); err != nil {
		return err
	}
	return os.RemoveAll(s.dir + unfinished)
}

// prune drops the oldest snapshots that are past the limits, but never the newest.
// What it cannot drop now, a later call will.
func (s Store) prune() {
	all, _ := s.List()
	var total int64
	for i, snapshot := range all {
		total += snapshot.Size
		tooOld := s.Limits.MaxAgeDays > 0 && time.Since(snapshot.Time).Hours() > 24*float64(s.Limits.MaxAgeDays)
		if i > 0 && (tooOld || s.Limits.MaxSizeMB > 0 && total > int64(s.Limits.MaxSizeMB)<<20) {
			_ = snapshot.Drop()
		}
	}
	entries, _ := os.ReadDir(s.dir())
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), unfinished) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(s.dir() + "/" + entry.Name())
		}
	}
}
