package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gitlatch/internal/sys/files"
)

// SpoolPrefix begins the name of a spool, and a user's id ends it.
const SpoolPrefix = "gitlatch-spool-"

// drainPatience is how long a writer and Drain wait for each other at a spool's file.
const drainPatience = time.Second

// Spools returns the folders, best first, that take this user's records from a repository, or
// failing that from cwd, when the log folder is read-only. They need not exist.
func (l Log) Spools(repo, cwd string) []string {
	uid := strconv.Itoa(os.Geteuid())
	var all []string
	if gitDir := nearestGitDir(cmp.Or(repo, cwd)); gitDir != "" {
		all = append(all, filepath.Join(gitDir, SpoolPrefix+uid))
	}
	if temp := os.TempDir(); filepath.IsAbs(temp) && filepath.Clean(temp) != "/tmp" {
		all = append(all, filepath.Join(temp, l.TempSpoolPrefix()+uid))
	}
	// The last is where they go in Claude Code's sandbox, which has a temporary folder of its own.
	return append(all, "/tmp/"+l.TempSpoolPrefix()+uid, filepath.Join(os.TempDir(), "claude-"+uid, l.TempSpoolPrefix()+uid))
}

// TempSpoolPrefix keeps installations apart in the folders that they share.
func (l Log) TempSpoolPrefix() string {
	digest := fnv.New32a()
	_, _ = digest.Write([]byte(l.Dir))
	return fmt.Sprintf("%s%08x-", SpoolPrefix, digest.Sum32())
}

// nearestGitDir guesses without asking git, which a read-only call cannot afford.
// For a linked worktree it returns the common folder, which outlives the worktree.
func nearestGitDir(dir string) string {
	for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if files.Exists(dir + "/.git/HEAD") {
			return dir + "/.git"
		}
		if link, err := files.Read(dir+"/.git", 4096, 0); err == nil {
			gitDir := files.Resolve(dir, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
			if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" {
				return filepath.Dir(parent)
			}
			return gitDir
		}
	}
	return ""
}

func makeSpool(dir string) error {
	if os.Mkdir(dir, 0o700) == nil {
		_ = os.Chmod(dir, 0o700) // whatever the umask
	}
	return CheckSpool(dir, os.Geteuid())
}

// CheckSpool fails unless dir is a folder that only one user can enter.
func CheckSpool(dir string, uid int) error {
	var info syscall.Stat_t
	if err := syscall.Lstat(dir, &info); err != nil {
		return err
	}
	if info.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(info.Uid) != uid || info.Mode&0o077 != 0 {
		return fmt.Errorf("%s is not a private folder", dir)
	}
	return nil
}

// Drain moves this user's records from spools into the log. What cannot be moved stays.
func (l Log) Drain(spools []string) error {
	var problems []error
	for _, spool := range spools {
		if CheckSpool(spool, os.Geteuid()) != nil {
			continue
		}
		entries, err := os.ReadDir(spool)
		problems = append(problems, err)
		for _, entry := range entries {
			if day, _, ok := ParseFileName(entry.Name()); ok && entry.Name() == FileName(day, os.Geteuid()) {
				problems = append(problems, l.move(spool, entry.Name()))
			}
		}
	}
	return errors.Join(problems...)
}

func (l Log) move(spool, name string) error {
	file, info, err := OpenLocked(spool+"/"+name, os.O_RDWR, os.Geteuid(), drainPatience)
	if errors.Is(err, fs.ErrNotExist) { // another process was quicker
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	buffer := make([]byte, min(info.Size, 1<<20))
	for offset := int64(0); offset < info.Size; {
		n, err := file.ReadAt(buffer, offset)
		if n == 0 || err != nil && err != io.EOF {
			return err
		}
		if end := bytes.LastIndexByte(buffer[:n], '\n'); end >= 0 {
			n = end + 1
		}
		if err := l.append(name, append(bytes.TrimSuffix(buffer[:n:n], []byte{'\n'}), '\n')); err != nil {
			return err
		}
		offset += int64(n)
		if l.Settings.Syslog != "" {
			l.resend(buffer[:n])
		}
	}
	return os.Remove(file.Name())
}
