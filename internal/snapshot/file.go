package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

const permissions = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return files.InheritOwner(dir)
}

// makeFolders makes dir and those above it, up to top.
func makeFolders(dir, top string, made map[string]bool) error {
	if dir == top || made[dir] {
		return nil
	}
	made[dir] = true
	err := cmp.Or(makeFolders(filepath.Dir(dir), top, made), makePrivate(dir))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// readNames lists a folder, or with a limit a part of it. What cannot be listed, git cannot empty either.
func readNames(dir string, limit int) []string {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer folder.Close()
	names, _ := folder.Readdirnames(limit)
	return names
}

// link never follows a symbolic link, as link(2) does on macOS.
func link(from, to string) error { return unix.Linkat(unix.AT_FDCWD, from, unix.AT_FDCWD, to, 0) }

func isLink(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 }

func readContent(path string, mode fs.FileMode, limit int64) (string, error) {
	if isLink(mode) {
		return os.Readlink(path)
	}
	content, err := files.Read(path, limit, syscall.O_NOFOLLOW)
	return string(content), err
}

// blob is the content of a file, or the target of a link.
type blob struct {
	io.ReadCloser
	mode fs.FileMode
	size int64
}

func blobOf(content string, mode fs.FileMode) blob {
	return blob{io.NopCloser(strings.NewReader(content)), mode, int64(len(content))}
}

func openFile(path string) (blob, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return blob{}, err
	}
	if isLink(info.Mode()) {
		target, err := os.Readlink(path)
		return blobOf(target, info.Mode()), err
	}
	file, _, err := files.Open(path, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	return blob{file, info.Mode(), info.Size()}, err
}

func (e *entry) open() (blob, error) {
	if e.content != nil {
		return blobOf(*e.content, e.mode), nil
	}
	return openFile(e.copyPath)
}

// id returns the name that git has for the content, under the hash of another id, or "".
func (b blob) id(like string) string {
	defer b.Close()
	return git.BlobID(b, b.size, like)
}

func fileIsBlob(path, id string) bool {
	content, err := openFile(path)
	return err == nil && content.id(id) == id
}

// equals reports whether the file at path has the entry's content.
func (e *entry) equals(path string) bool {
	ours, err := e.open()
	if err != nil {
		return false
	}
	defer ours.Close()
	theirs, err := openFile(path)
	if err != nil {
		return false
	}
	defer theirs.Close()
	if ours.size != theirs.size || isLink(ours.mode) != isLink(theirs.mode) {
		return false
	}
	a, b := make([]byte, min(ours.size, 64<<10)), make([]byte, min(ours.size, 64<<10))
	for left := ours.size; left > 0; left -= int64(len(a)) {
		a, b = a[:min(left, int64(len(a)))], b[:min(left, int64(len(b)))]
		_, errA := io.ReadFull(ours, a)
		_, errB := io.ReadFull(theirs, b)
		if errA != nil || errB != nil || !bytes.Equal(a, b) {
			return false
		}
	}
	return true
}

// writeTo makes a new file or link with the content.
func (b blob) writeTo(path string) error {
	defer b.Close()
	if isLink(b.mode) {
		target, err := bufio.NewReader(b).ReadString(0)
		if err != io.EOF {
			return cmp.Or(err, fs.ErrInvalid)
		}
		return cmp.Or(os.Symlink(target, path), files.InheritOwner(path))
	}
	file, _, err := files.Open(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, b.ReadCloser)
	err = cmp.Or(err, files.InheritOwner(path), file.Chmod(b.mode&permissions), file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

func copyFile(from, to string) error {
	content, err := openFile(from)
	if err != nil {
		return err
	}
	return content.writeTo(to)
}

// detach makes sure that nothing else can write to a stored file: neither by another hard link,
// nor by a descriptor that is still open.
func detach(path string, info fs.FileInfo) error {
	stat := info.Sys().(*syscall.Stat_t)
	if isLink(info.Mode()) || stat.Nlink == 1 && hasNoWriter(path) {
		return nil
	}
	own := filepath.Dir(path) + "/.gitlatch-copy-" + strconv.FormatUint(rand.Uint64(), 36)
	if err := copyFile(path, own); err != nil {
		return err
	}
	return os.Rename(own, path)
}

// inParallel shares many files out among the cores. It returns the first error of any share.
func inParallel(names []string, work func(name string) error) error {
	const leastShare = 256
	shares := slices.Collect(slices.Chunk(names, max(leastShare, len(names)/runtime.NumCPU()+1)))
	problems := make([]error, len(shares))
	var running sync.WaitGroup
	for i, share := range shares {
		running.Go(func() {
			for _, name := range share {
				problems[i] = work(name)
				if problems[i] != nil {
					return
				}
			}
		})
	}
	running.Wait()
	return cmp.Or(problems...)
}

func (e *entry) copyTo(path string) error {
	content, err := e.open()
	if err != nil {
		return err
	}
	return content.writeTo(path)
}

func (e *entry) id(like string) string {
	content, err := e.open()
	if err != nil {
		return ""
	}
	if content.size > searchedSize {
		_ = content.Close()
		return ""
	}
	return content.id(like)
}
