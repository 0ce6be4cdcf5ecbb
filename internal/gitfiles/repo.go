// Package gitfiles reads an ordinary repository's place, config and changes straight from its
// files, which spares a process. It never guesses: any error means that git has to be asked.
package gitfiles

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gitlatch/internal/files"
)

// Past these limits git is quicker, or needs less memory.
const (
	maxSize         = 1 << 20 // of an object, and of a file in the git folder
	maxWorkTreeFile = 8 << 20
	maxInflated     = 4 << 20 // for one list of changes
)

var errUnusual = errors.New("only git can tell")

// Repo is a checkout of this user's own, with SHA-1 ids and its refs in files.
type Repo struct {
	GitDir, CommonDir, WorkTree string
	Config                      []Entry // its own file
	Branch                      string  // HEAD's; empty when detached
	Head                        string  // empty on an unborn branch

	objects store
	buffer  []byte // for Blob
}

// Open finds the repository as git does when it starts in dir, and no variable or option names one.
func Open(dir string) (*Repo, error) {
	top, err := findTop(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{WorkTree: top, GitDir: filepath.Join(top, ".git")}
	if info, err := os.Lstat(r.GitDir); err != nil || !isOwn(r.GitDir) {
		return nil, errUnusual
	} else if !info.IsDir() {
		if r.GitDir, err = follow(r.GitDir, "gitdir: "); err != nil {
			return nil, err
		}
	}
	if r.CommonDir = r.GitDir; !isAbsent(r.GitDir + "/commondir") {
		if r.CommonDir, err = follow(r.GitDir+"/commondir", ""); err != nil {
			return nil, err
		}
	}
	const search = 1
	if !isOwn(top) || !isOwn(r.GitDir) || cmp.Or(syscall.Access(r.CommonDir+"/objects", search), syscall.Access(r.CommonDir+"/refs", search)) != nil {
		return nil, errUnusual
	}
	if r.Config, err = ReadConfig("local", r.CommonDir+"/config"); err != nil || slices.ContainsFunc(r.Config, changesLayout) || r.mayReplaceObjects() {
		return nil, errUnusual
	}
	r.objects.dir = r.CommonDir + "/objects"
	return r, r.readHead()
}

// findTop returns the nearest folder with a .git. It stops short at what may be a git folder
// itself, and at the edge of a file system.
func findTop(dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir + "/.")
	if err != nil || !filepath.IsAbs(dir) {
		return "", errUnusual
	}
	for isAbsent(dir + "/.git") {
		var here, above syscall.Stat_t
		parent := filepath.Dir(dir)
		if parent == dir || !isAbsent(dir+"/HEAD") || cmp.Or(syscall.Stat(dir, &here), syscall.Stat(parent, &above)) != nil || here.Dev != above.Dev {
			return "", errUnusual
		}
		dir = parent
	}
	return dir, nil
}

// follow returns the folder that a file names.
func follow(path, prefix string) (string, error) {
	data, err := readFile(path, syscall.O_NOFOLLOW)
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if err != nil || !ok || target == "" {
		return "", errUnusual
	}
	if !filepath.IsAbs(target) {
		target = filepath.Dir(path) + "/" + target
	}
	return filepath.EvalSymlinks(target)
}

func changesLayout(entry Entry) bool {
	switch entry.Key {
	case "core.repositoryformatversion":
		return entry.Value != "0"
	case "core.bare":
		return entry.Value != "false"
	}
	return entry.Key == "core.worktree" || strings.HasPrefix(entry.Key, "extensions.")
}

// isOwn leaves safe.directory and sudo to git.
func isOwn(path string) bool {
	var info syscall.Stat_t
	return syscall.Lstat(path, &info) == nil && int(info.Uid) == os.Geteuid()
}

func readFile(path string, flags int) ([]byte, error) {
	return files.ReadInto(nil, path, maxSize, flags)
}

func isAbsent(path string) bool {
	var info syscall.Stat_t
	return missing(syscall.Lstat(path, &info))
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
