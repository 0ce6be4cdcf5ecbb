package hooks

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Tree reads the files of a work tree or of a commit, by their path from the top.
type Tree func(path string) (content string, ok bool)

// WorkTree reads files below dir. Most commits look for dozens of configs that are not there,
// so after a few misses one listing of dir answers for the rest.
func WorkTree(dir string) Tree {
	const missesBeforeListing = 4
	var top []fs.DirEntry
	misses, whole := 0, false
	return func(file string) (string, bool) {
		first, _, _ := strings.Cut(file, "/")
		if dir == "" || whole && filepath.IsLocal(first) && first != "." && !slices.ContainsFunc(top, func(e fs.DirEntry) bool { return e.Name() == first }) {
			return "", false
		}
		content, ok := read(filepath.Join(dir, file))
		if ok {
			return content, true
		}
		misses++
		if misses == missesBeforeListing {
			top, whole = list(dir)
		}
		return "", false
	}
}

// list returns a folder's entries, and whether those are all. It gives up on a very full one.
func list(dir string) (entries []fs.DirEntry, whole bool) {
	const most = 500
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, false
	}
	defer folder.Close()
	entries, err = folder.ReadDir(most)
	return entries, err == nil && len(entries) < most
}

func (t Tree) below(folder string) Tree {
	return func(file string) (string, bool) { return t(path.Join(folder, file)) }
}
