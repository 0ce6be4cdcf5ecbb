// Package files reads and writes small files that others may have tampered with.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrTooLarge comes with the beginning of a file that is past the limit.
var ErrTooLarge = errors.New("too large")

// Open opens a regular file, and never waits on a FIFO. It bypasses os.OpenFile, which would
// start the runtime's poller: a measurable part of a git call.
func Open(path string, flags int, mode fs.FileMode) (*os.File, *syscall.Stat_t, error) {
	var info syscall.Stat_t
	fd, err := open(path, flags, mode, &info)
	if err != nil {
		return nil, nil, err
	}
	_, err = unix.FcntlInt(uintptr(fd), syscall.F_SETFL, flags&syscall.O_APPEND) // blocking again
	if err != nil {
		return nil, nil, errors.Join(&fs.PathError{Op: "open", Path: path, Err: err}, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), &info, nil
}

func open(path string, flags int, mode fs.FileMode, info *syscall.Stat_t) (int, error) {
	fd, err := syscall.Open(path, flags|syscall.O_NONBLOCK|syscall.O_CLOEXEC|syscall.O_NOCTTY, uint32(mode))
	if err == syscall.ELOOP && flags&syscall.O_NOFOLLOW != 0 {
		err = errors.New("is a symbolic link")
	} else if err == nil {
		err = syscall.Fstat(fd, info)
		if err == nil && info.Mode&syscall.S_IFMT == syscall.S_IFREG {
			return fd, nil
		}
		_ = syscall.Close(fd)
	}
	return -1, &fs.PathError{Op: "open", Path: path, Err: cmp.Or(err, errors.New("not a regular file"))}
}

// Read returns the content of a regular file of at most limit bytes.
func Read(path string, limit int64, flags int) ([]byte, error) {
	var info syscall.Stat_t
	fd, err := open(path, os.O_RDONLY|flags, 0, &info)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(fd)
	size := info.Size
	if size > limit {
		size, err = limit, fmt.Errorf("%s: %w: the limit is %d kB", path, ErrTooLarge, limit>>10)
	}
	buffer := make([]byte, size)
	n, failed := io.ReadFull(descriptor(fd), buffer)
	if failed != nil {
		err = &fs.PathError{Op: "read", Path: path, Err: failed}
	}
	return buffer[:n], err
}

// descriptor reads without the system calls that an os.File costs.
type descriptor int

func (fd descriptor) Read(p []byte) (int, error) {
	n, err := syscall.Read(int(fd), p)
	if err == syscall.EINTR {
		return 0, nil
	} else if n <= 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}

// Replace writes a file by rename, so that readers see all of it or the old one.
func Replace(path string, data []byte, mode fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	err = errors.Join(err, temp.Chmod(mode), temp.Close(), InheritOwner(temp.Name()))
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// Append adds data to a file in one write, so that parallel writers do not mix theirs. A new
// file can be read and written by those who can its folder, as in a repository that a group shares.
func Append(path string, data []byte) error {
	file, info, err := Open(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	if folder, missing := os.Stat(filepath.Dir(path)); info.Size == 0 && missing == nil {
		_ = file.Chmod(folder.Mode() & 0o666) // this fails on another user's file, which has its mode
		err = InheritOwner(path)
	}
	_, unwritten := file.Write(data)
	return errors.Join(err, unwritten, file.Close())
}

// MakeDir makes one folder, if it is not there, with its parent's owner and permissions.
func MakeDir(path string) error {
	parent, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(InheritOwner(path), os.Chmod(path, parent.Mode()))
}

// InheritOwner gives what root made to the owner of the folder that it is in, so that one
// call under sudo does not lock a user out of their repository.
func InheritOwner(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	var parent syscall.Stat_t
	if err := syscall.Stat(filepath.Dir(path), &parent); err != nil || parent.Uid == 0 {
		return err
	}
	// In a user namespace, or on a share that squashes root, this fails and is not needed.
	_ = os.Lchown(path, int(parent.Uid), int(parent.Gid))
	return nil
}

// Exists reports whether there is anything at path, a dangling link included.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Glob returns the files that match a pattern below dir, whose own name is no pattern.
func Glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// Same reports whether two paths lead to one file or folder.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Executable reports whether path is a file that this user may run.
func Executable(path string) bool {
	const execute = 1
	var info syscall.Stat_t
	return syscall.Access(path, execute) == nil && syscall.Stat(path, &info) == nil && info.Mode&syscall.S_IFMT == syscall.S_IFREG
}

// Resolve returns path as seen from dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Within returns path relative to dir, if it is dir or lies below it.
func Within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, dir != "" && err == nil && filepath.IsLocal(relative)
}
