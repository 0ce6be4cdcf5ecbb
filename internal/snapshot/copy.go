package snapshot

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"gitlatch/internal/files"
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
	from, to string
	slots    chan struct{}
	running  sync.WaitGroup

	mutex   sync.Mutex
	folders map[string]fs.FileMode
	size    int64
	err     error
}

// saveFiles copies the files that may live on, and makes hard links to those that are about to
// be deleted: that costs no space, and little time for a folder such as node_modules.
func (p *Plan) saveFiles(to string) (int64, error) {
	s := saver{from: p.WorkTree, to: to, slots: make(chan struct{}, min(runtime.NumCPU(), 8)-1), folders: map[string]fs.FileMode{}}
	s.err = makePrivate(to)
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
			s.start(dir, names, link)
		}
	}
	s.running.Wait()
	p.folders = s.folders
	return s.size, s.err
}

// start saves the named entries of dir, or with nil all of them.
func (s *saver) start(dir string, names []string, link bool) {
	save := func() {
		size, err := s.saveEntries(dir, names, link)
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

func (s *saver) makeFolder(dir string) error {
	if _, made := s.folders[dir]; made || dir == "." {
		return nil
	}
	info, err := os.Lstat(s.from + "/" + dir)
	if err != nil {
		return err
	}
	s.folders[dir] = info.Mode() & permissions
	return cmp.Or(s.makeFolder(path.Dir(dir)), makePrivate(s.to+"/"+dir))
}

func (s *saver) saveEntries(dir string, names []string, link bool) (size int64, err error) {
	s.mutex.Lock()
	err = s.makeFolder(dir)
	s.mutex.Unlock()
	from, errFrom := os.Open(s.from + "/" + dir)
	to, errTo := os.Open(s.to + "/" + dir)
	defer from.Close()
	defer to.Close()
	if errors.Is(errFrom, fs.ErrPermission) && names == nil {
		return 0, err // git cannot empty it either
	}
	if err = cmp.Or(err, errFrom, errTo); err == nil && names == nil {
		names, err = from.Readdirnames(0)
	}
	if err != nil {
		return 0, ignoreVanished(err)
	}
	const batch = 2048
	for ; len(names) > batch; names = names[batch:] {
		s.start(dir, names[:batch], link)
	}
	fromFD, toFD := int(from.Fd()), int(to.Fd())
	for _, name := range names {
		var info unix.Stat_t
		err := unix.Fstatat(fromFD, name, &info, unix.AT_SYMLINK_NOFOLLOW)
		switch kind := info.Mode & syscall.S_IFMT; {
		case err != nil:
		case kind == syscall.S_IFDIR:
			s.start(path.Join(dir, name), nil, link)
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
