package snapshot

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"gitlatch/internal/sys/files"
)

const permissions = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return files.InheritOwner(dir)
}

// saver mirrors parts of a work tree into a snapshot, several folders at a time.
type saver struct {
	from, snapshot string
	slots          chan struct{}
	running        sync.WaitGroup

	mutex   sync.Mutex
	made    map[string]bool // in the snapshot
	folders map[string]fs.FileMode
	size    int64
	err     error
}

// A folder takes one new entry at a time, so a crowded one is spread over several mirrors.
const (
	maxMirrors = 8
	crowded    = 2048
)

func mirror(snapshot string, n int) string {
	if n == 0 {
		return snapshot + filesFolder
	}
	return snapshot + filesFolder + "." + strconv.Itoa(n)
}

// saveFiles copies the files that may live on, and makes hard links to those that are about to
// be deleted: that costs no space, and little time for a folder such as node_modules.
func (p *Plan) saveFiles(snapshot string) (int64, error) {
	s := saver{from: p.WorkTree, snapshot: snapshot, slots: make(chan struct{}, min(runtime.NumCPU(), maxMirrors)),
		made: map[string]bool{}, folders: map[string]fs.FileMode{}}
	s.err = s.makeFolder(mirror(snapshot, 0), ".")
	batches := map[bool]map[string][]string{true: {}, false: {}}
	add := func(name string, link bool) {
		batches[link][path.Dir(name)] = append(batches[link][path.Dir(name)], path.Base(name))
	}
	for _, entry := range p.Paths {
		if entry.Work == Saved {
			add(entry.Name, false)
		}
	}
	for _, name := range p.Doomed {
		add(name, !p.Interactive)
	}
	for link, batch := range batches {
		for dir, names := range batch {
			s.start(func() (int64, error) { return s.spread(dir, names, link) })
		}
	}
	s.running.Wait()
	p.folders = s.folders
	return s.size, s.err
}

func (s *saver) start(work func() (size int64, err error)) {
	save := func() {
		size, err := work()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.size, s.err = s.size+size, cmp.Or(s.err, err)
	}
	select {
	case s.slots <- struct{}{}:
		s.running.Go(func() { save(); <-s.slots })
	default:
		save()
	}
}

// makeFolder needs the mutex, once work has started.
func (s *saver) makeFolder(mirror, dir string) error {
	folder := path.Join(mirror, dir)
	if s.made[folder] {
		return nil
	}
	if dir != "." {
		info, err := os.Lstat(s.from + "/" + dir)
		if err = cmp.Or(err, s.makeFolder(mirror, path.Dir(dir))); err != nil {
			return err
		}
		s.folders[dir] = info.Mode() & permissions
	}
	s.made[folder] = true
	return makePrivate(folder)
}

// saveFolder saves all that is in dir.
func (s *saver) saveFolder(dir string, link bool) (int64, error) {
	folder, err := os.Open(s.from + "/" + dir)
	var names []string
	if err == nil {
		defer folder.Close()
		names, err = folder.Readdirnames(0)
	}
	if err != nil && !errors.Is(err, fs.ErrPermission) { // then git cannot empty it either
		return 0, ignoreVanished(err)
	}
	return s.spread(dir, names, link)
}

// spread saves the named entries of dir.
func (s *saver) spread(dir string, names []string, link bool) (int64, error) {
	share := max(crowded, len(names)/cap(s.slots)+1)
	for n := 1; len(names) > share; n, names = n+1, names[share:] {
		some := names[:share]
		s.start(func() (int64, error) { return s.saveEntries(mirror(s.snapshot, n), dir, some, link) })
	}
	return s.saveEntries(mirror(s.snapshot, 0), dir, names, link)
}

func (s *saver) saveEntries(mirror, dir string, names []string, link bool) (size int64, err error) {
	s.mutex.Lock()
	err = s.makeFolder(mirror, dir)
	s.mutex.Unlock()
	if len(names) == 0 {
		return 0, ignoreVanished(err)
	}
	from, errFrom := os.Open(s.from + "/" + dir)
	to, errTo := os.Open(mirror + "/" + dir)
	defer from.Close()
	defer to.Close()
	if err = cmp.Or(err, errFrom, errTo); err != nil {
		return 0, ignoreVanished(err)
	}
	fromFD, toFD := int(from.Fd()), int(to.Fd())
	for _, name := range names {
		var info unix.Stat_t
		err := unix.Fstatat(fromFD, name, &info, unix.AT_SYMLINK_NOFOLLOW)
		switch kind := info.Mode & syscall.S_IFMT; {
		case err != nil:
		case kind == syscall.S_IFDIR:
			s.start(func() (int64, error) { return s.saveFolder(path.Join(dir, name), link) })
		case kind != syscall.S_IFREG && kind != syscall.S_IFLNK: // a socket or a pipe holds nothing
		case link && unix.Linkat(fromFD, name, toFD, name, 0) == nil:
			size += info.Size
		default:
			size += info.Size
			err = copyFile(from.Name()+"/"+name, to.Name()+"/"+name)
		}
		if err = ignoreVanished(err); err != nil && !errors.Is(err, fs.ErrExist) {
			return 0, &fs.PathError{Op: "save", Path: path.Join(dir, name), Err: err}
		}
	}
	return size, nil
}

// ignoreVanished lets a running build delete its own files meanwhile.
func ignoreVanished(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// copyFile makes a new file or link like the one at from.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		return cmp.Or(err, os.Symlink(target, to), files.InheritOwner(to))
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return cmp.Or(err, files.InheritOwner(to), copied.Chmod(info.Mode()&permissions), copied.Close())
}
