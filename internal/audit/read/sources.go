package read

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/sys/files"
)

// source is a file to read.
type source struct {
	path     string
	size     int64
	modified time.Time
	named    bool // by the user, so it may be a link or a pipe
}

func (s source) open() (file *os.File, err error) {
	switch {
	case s.path == "-":
		return os.Stdin, nil
	case s.named:
		return os.Open(s.path)
	}
	file, _, err = files.Open(s.path, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	return file, err
}

func (s source) isAnothers() bool {
	_, uid, named := audit.ParseFileName(filepath.Base(s.path))
	return named && uid != os.Geteuid()
}

// listing gathers sources, each file once.
type listing struct {
	reader  *Reader
	seen    map[[2]uint64]bool
	spools  map[string]bool
	sources []source
}

// Reads reports whether a file of this name is read when its folder is.
func Reads(name string) bool { return isLogName(name) || isArchive(name) }

func isArchive(name string) bool {
	return strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar")
}

func isLogName(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".jsonl")
}

func (l *listing) add(path string, info fs.FileInfo, named bool) {
	stat := info.Sys().(*syscall.Stat_t)
	if file := [2]uint64{uint64(stat.Dev), stat.Ino}; !l.seen[file] { //nolint:unconvert // narrower on macOS
		l.seen[file] = true
		l.sources = append(l.sources, source{path, info.Size(), info.ModTime(), named})
	}
}

// addNamed adds a file, or the logs and archives in and below a folder.
func (l *listing) addNamed(path string) error {
	if path == "-" {
		l.sources = append(l.sources, source{path: path, named: true})
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.IsDir():
		l.add(path, info, true)
	case l.addFolder(path, true) == 0:
		err = errors.New(path + " holds no .jsonl files and no archives")
	}
	return err
}

// addFolder returns how many files it came across, those of other days included.
func (l *listing) addFolder(dir string, deep bool) (found int) {
	entries, err := os.ReadDir(dir)
	l.reader.problem(err)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && deep:
			found += l.addFolder(path, deep)
		case Reads(name):
			found++
			if !l.reader.wantsDay(name) {
				continue
			}
			if info, err := entry.Info(); err == nil {
				l.add(path, info, false)
			}
		}
	}
	return found
}

// addSpools adds the spools that calls in a repository may have used. Root gets every user's.
func (l *listing) addSpools(repo string) {
	for _, spool := range (audit.Log{Dir: l.reader.Dir}).Spools(repo, "") {
		if l.spools[spool] {
			continue
		}
		l.spools[spool] = true
		parent := filepath.Dir(spool)
		names := []string{filepath.Base(spool)}
		prefix := strings.TrimRight(names[0], "0123456789")
		if os.Geteuid() == 0 {
			names, _ = fs.Glob(os.DirFS(parent), prefix+"*")
		}
		for _, name := range names {
			uid, err := strconv.Atoi(strings.TrimPrefix(name, prefix))
			if dir := filepath.Join(parent, name); err == nil && audit.CheckSpool(dir, uid) == nil {
				l.addFolder(dir, false)
			}
		}
	}
}
