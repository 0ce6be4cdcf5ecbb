package receipt

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// version begins each line. A line of another version is passed over, which at worst runs a hook again.
const version = "1"

// journal is a file with a line for each entry: the version, a commit, and words about it.
// Worktrees append to it side by side. When it is full it takes the place of the one before.
type journal struct {
	path string
	full int64

	entries  map[string]string // a commit's latest words, as far as the files have been read
	unread   [][]byte          // the rest of each file that has been opened; they are read from their ends
	searches int
	err      error
}

// suffixes are those of a journal's files, newest first.
var suffixes = []string{"", ".old"}

// find reads from the newest entry back, no further than it must.
func (j *journal) find(commit string) []string {
	words, found := j.entries[commit]
	if !found && j.lacks(commit) {
		return nil
	}
	for !found && j.readEntry() {
		words, found = j.entries[commit]
	}
	return strings.Fields(words)
}

// lacks rules a commit out without reading each entry. That pays only for a few commits, such as the base of a new branch.
func (j *journal) lacks(commit string) bool {
	const mostSearches = 8
	j.searches++
	if j.searches > mostSearches {
		return false
	}
	line := []byte("\n" + version + " " + commit)
	for i := range suffixes {
		if text := j.rest(i); bytes.HasPrefix(text, line[1:]) || bytes.Contains(text, line) {
			return false
		}
	}
	return true
}

// all returns each commit's latest words.
func (j *journal) all() map[string]string {
	for j.readEntry() {
	}
	return j.entries
}

// rest returns what is unread of a file. The files are asked for in their order.
func (j *journal) rest(file int) []byte {
	if file == len(j.unread) {
		data, err := files.Read(j.path+suffixes[file], 64*j.full, syscall.O_NOFOLLOW)
		if !errors.Is(err, fs.ErrNotExist) {
			j.err = errors.Join(j.err, err)
		}
		whole := bytes.LastIndexByte(data, '\n') + 1 // the last line may still be in the writing
		j.unread = append(j.unread, data[:whole])
	}
	return j.unread[file]
}

func (j *journal) readEntry() bool {
	for i := range suffixes {
		text := j.rest(i)
		if len(text) == 0 {
			continue
		}
		start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
		j.unread[i] = text[:start]
		entry, known := strings.CutPrefix(string(text[start:]), version+" ")
		commit, words, _ := strings.Cut(entry, " ")
		if _, newer := j.entries[commit]; known && !newer {
			j.remember(commit, words)
		}
		return true
	}
	return false
}

func (j *journal) remember(commit, words string) {
	if j.entries == nil {
		j.entries = map[string]string{}
	}
	j.entries[commit] = words
}

// add appends entries, each a commit and its words.
func (j *journal) add(entries [][]string) error {
	var lines []byte
	for _, entry := range entries {
		if git.IsID(entry[0]) {
			j.remember(entry[0], strings.Join(entry[1:], " "))
			lines = append(lines, version+" "+strings.Join(entry, " ")+"\n"...)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if err := files.MakeDir(filepath.Dir(j.path)); err != nil {
		return err
	}
	j.rotate()
	return files.Append(j.path, lines)
}

// rotate looks again under a lock, or a second writer would replace the full file with an empty one.
func (j *journal) rotate() {
	isFull := func() bool {
		info, err := os.Lstat(j.path)
		return err == nil && info.Size() >= j.full
	}
	if !isFull() {
		return
	}
	if dir, err := files.LockDir(filepath.Dir(j.path)); err == nil {
		defer dir.Close()
	}
	if isFull() {
		_ = os.Rename(j.path, j.path+".old") // the append tells if the folder cannot be written
	}
}
