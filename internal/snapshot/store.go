package snapshot

import (
	"cmp"
	"errors"
	"fmt"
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

// A snapshot is a folder with these in it, beside the saved files. Its name has a suffix until
// it is complete, and again while it is deleted.
const (
	aboutFile    = "/about"
	manifestFile = "/manifest"
	commitsPack  = "/objects.pack"
	restoredMark = "/restored"

	heldSuffix    = ".held"
	droppedSuffix = ".part"
)

func stagedPack(dir string, checkout int) string {
	return dir + "/staged-" + strconv.Itoa(checkout) + ".pack"
}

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
	// inSubmodule is set if it is not the repository's own.
	inSubmodule *Store
}

// Store is a repository's snapshots.
type Store struct {
	Repo   *git.Repo
	Git    git.Client
	Limits config.Retention
	// Keeper, if set, has the snapshots in its git folder in place of Repo.
	Keeper *git.Repo
}

func (s Store) keeper() *git.Repo { return cmp.Or(s.Keeper, s.Repo) }

func (s Store) dir() string { return s.keeper().StateDir() + "/snapshots" }

// makeDir is private, unless a group shares the repository.
func (s Store) makeDir() error {
	if info, err := os.Stat(s.dir()); err == nil && info.IsDir() {
		return nil
	}
	if err := files.MakeDir(filepath.Dir(s.dir())); err != nil {
		return err
	}
	if parent, err := os.Stat(filepath.Dir(s.dir())); err != nil || parent.Mode()&0o020 != 0 {
		return files.MakeDir(s.dir())
	}
	if err := makePrivate(s.dir()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// portable names a place so that a snapshot follows a repository that is moved.
func (s Store) portable(place string) string {
	if below, inside := files.Within(s.keeper().Home(), place); inside {
		return below
	}
	return place
}

func (s Store) place(portable string) string { return files.Resolve(s.keeper().Home(), portable) }

func (s Store) writeAbout(about Snapshot) error {
	row := []string{about.Time.UTC().Format(time.RFC3339Nano), s.portable(about.Checkout), about.Command, about.Summary, strconv.FormatInt(about.Size, 10)}
	return aboutFormat.Write(about.dir+aboutFile, [][]string{row}, 0o600)
}

func (s Store) readAbout(id, dir string) (Snapshot, error) {
	snapshot := Snapshot{ID: id, dir: dir}
	rows, err := aboutFormat.Read(dir + aboutFile)
	if err != nil || len(rows) != 1 || len(rows[0]) != 5 {
		return snapshot, cmp.Or(err, fmt.Errorf("%s: %w", dir+aboutFile, files.ErrDamaged))
	}
	row := rows[0]
	snapshot.Checkout, snapshot.Command, snapshot.Summary = s.place(row[1]), row[2], row[3]
	snapshot.Size, _ = strconv.ParseInt(row[4], 10, 64)
	snapshot.Time, err = time.Parse(time.RFC3339Nano, row[0])
	return snapshot, err
}

// submodules returns the stores of the repositories below this one's git folder.
func (s Store) submodules() []Store {
	var stores []Store
	for _, gitDir := range repositoriesIn(s.keeper().GitDir + "/modules") {
		stores = append(stores, Store{Repo: &git.Repo{GitDir: gitDir, CommonDir: gitDir}, Git: s.Git, Limits: s.Limits})
	}
	return stores
}

// List returns the snapshots of the repository and its submodules, newest first.
// The error is what kept it from reading any.
func (s Store) List() ([]Snapshot, error) {
	s.recoverAll()
	all, err := s.own()
	for _, inner := range s.submodules() {
		inner.recoverAll()
		more, problem := inner.own()
		for _, one := range more {
			one.inSubmodule = &inner
			all = append(all, one)
		}
		err = errors.Join(err, problem)
	}
	slices.SortFunc(all, newestFirst)
	return all, err
}

func newestFirst(a, b Snapshot) int { return b.Time.Compare(a.Time) }

func (s Store) own() (all []Snapshot, err error) {
	for _, id := range readNames(s.dir(), 0) {
		if strings.Contains(id, ".") {
			continue
		}
		snapshot, problem := s.readAbout(id, s.dir()+"/"+id)
		if problem == nil {
			all = append(all, snapshot)
		} else if !errors.Is(problem, fs.ErrPermission) { // another user's
			err = errors.Join(err, problem)
		}
	}
	slices.SortFunc(all, newestFirst)
	return all, err
}

// Find returns one snapshot. If that is damaged, it can still be dropped.
func (s Store) Find(id string) (Snapshot, error) {
	for i, store := range append([]Store{s}, s.submodules()...) {
		if dir := store.dir() + "/" + id; id == filepath.Base(id) && !strings.Contains(id, ".") && files.Exists(dir) {
			snapshot, err := store.readAbout(id, dir)
			if i > 0 {
				snapshot.inSubmodule = &store
			}
			return snapshot, err
		}
	}
	return Snapshot{}, fmt.Errorf("there is no snapshot %q in this repository", id)
}

// Next returns the snapshot that undo takes in a checkout: the latest that is not restored yet.
// What undo itself has saved comes last, or else it would never get further back.
func Next(all []Snapshot, checkout string) (Snapshot, bool) {
	for _, byUndo := range []bool{false, true} {
		for _, one := range all {
			here := one.Checkout == checkout || one.inSubmodule != nil || !files.Exists(one.Checkout+"/.git") // as after a worktree removed itself
			if here && strings.HasPrefix(one.Command, undoCommand) == byUndo && !one.Restored() {
				return one, true
			}
		}
	}
	return Snapshot{}, false
}

// Restored reports whether undo has put the snapshot back before.
func (s Snapshot) Restored() bool { return files.Exists(s.dir + restoredMark) }

func (s Snapshot) markRestored() error { return files.Replace(s.dir+restoredMark, nil, 0o600) }

// Drop frees a snapshot's space. It is renamed first, so that a part of it never passes for whole.
func (s Snapshot) Drop() error {
	if err := os.Rename(s.dir, s.dir+droppedSuffix); err != nil {
		return err
	}
	return os.RemoveAll(s.dir + droppedSuffix)
}

// Tidy applies the limits, and returns the snapshots that it makes of what killed processes have
// left. What it cannot do now, a later call will.
func (s Store) Tidy() []Snapshot {
	defer s.prune()
	return s.recoverAll()
}

func (s Store) recoverAll() (recovered []Snapshot) {
	for _, name := range readNames(s.dir(), 0) {
		if strings.HasSuffix(name, droppedSuffix) {
			_ = os.RemoveAll(s.dir() + "/" + name)
		}
		if id, held := strings.CutSuffix(name, heldSuffix); held {
			if made := s.recoverHold(id); made != nil {
				recovered = append(recovered, *made)
			}
		}
	}
	return recovered
}

// prune drops the snapshots that are too old, and then the oldest that do not fit. Bulk must not
// push out an edit, so small ones make room only for each other. One that is larger than the
// limit by itself takes no part in that, and stays for a day.
func (s Store) prune() {
	all, _ := s.own()
	limit := int64(s.Limits.MaxSizeMB) << 20
	isSmall := func(one Snapshot) bool { return one.Size <= limit/50 }
	var small, large int64
	for _, one := range all {
		if isSmall(one) {
			large += one.Size
		}
	}
	newestLarge := true
	for _, one := range all {
		days := time.Since(one.Time).Hours() / 24
		drop := s.Limits.MaxAgeDays > 0 && days > float64(s.Limits.MaxAgeDays)
		switch {
		case limit == 0:
		case one.Size > limit:
			drop = drop || days > 1
		case isSmall(one):
			small += one.Size
			drop = drop || small > limit
		default:
			large += one.Size
			drop = drop || large > limit && !newestLarge
			newestLarge = false
		}
		if drop {
			_ = one.Drop()
		}
	}
}

// checkoutsOf returns what those of the snapshots have saved that pass a test.
func (s Store) checkoutsOf(test func(Snapshot) bool) []*checkout {
	var checkouts []*checkout
	all, _ := s.own()
	for _, one := range all {
		if !test(one) {
			continue
		}
		if st, err := s.readManifest(one.dir); err == nil {
			checkouts = append(checkouts, st.checkouts...)
		}
	}
	return checkouts
}
