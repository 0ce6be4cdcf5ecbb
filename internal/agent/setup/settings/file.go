// Package settings changes other programs' JSON and TOML files, and leaves every other byte as it is.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gitlatch/internal/sys/files"
)

const (
	maxSize       = 4 << 20
	byteOrderMark = "\ufeff"
)

// File is a file's text as it is, and as it shall be. Empty text stands for no file.
type File struct {
	Path          string
	Before, After string
}

// Read returns a file, which need not exist.
func Read(path string) (*File, error) {
	data, err := files.Read(path, maxSize, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if target, linkErr := os.Readlink(path); linkErr == nil {
			return nil, fmt.Errorf("%s is a link to %s, which is not there", path, target)
		}
	} else if err != nil {
		return nil, err
	}
	return &File{path, string(data), string(data)}, nil
}

// Changed reports whether Save has anything to do.
func (f *File) Changed() bool { return f.Before != f.After }

// Writable tells beforehand of a file that its owner has locked.
func (f *File) Writable() error {
	if err := unix.Access(f.Path, unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	return nil
}

// Save writes the new text. Links, mode and owner stay.
func (f *File) Save() error {
	path, err := filepath.EvalSymlinks(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := makeDirs(filepath.Dir(f.Path)); err != nil {
			return err
		}
		return files.Replace(f.Path, []byte(f.After), 0o644)
	}
	var info syscall.Stat_t
	if err := errors.Join(err, syscall.Stat(path, &info)); err != nil {
		return err
	}
	if f.After == "" && !f.Shared() {
		return os.Remove(f.Path)
	}
	// A rename would part hard links, lose the owner, or fail on a file mounted into a container.
	if info.Nlink == 1 && int(info.Uid) == os.Geteuid() && int(info.Gid) == os.Getegid() {
		if err := files.Replace(path, []byte(f.After), fs.FileMode(info.Mode).Perm()); !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return os.WriteFile(path, []byte(f.After), 0)
}

// Shared reports whether the file has another name, so that it must stay even when it is empty.
func (f *File) Shared() bool {
	var info syscall.Stat_t
	return syscall.Lstat(f.Path, &info) == nil && (info.Mode&syscall.S_IFMT == syscall.S_IFLNK || info.Nlink > 1)
}

func makeDirs(path string) error {
	if files.Exists(path) {
		return nil
	}
	if err := makeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	// Under a strict umask, an administrator's settings would be hidden from everyone else.
	return errors.Join(os.Chmod(path, 0o755), files.InheritOwner(path))
}

func lineBreak(text string) string {
	if line, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// Tree is a file's decoded content.
type Tree map[string]any

// Get returns the value at a path of keys, or nil.
func (t Tree) Get(keys ...string) any {
	var value any = map[string]any(t)
	for _, key := range keys {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}
