package receipt

import (
	"bufio"
	"bytes"
	"cmp"
	"hash/maphash"
	"io"
	"strings"

	"gitlatch/internal/git"
)

// Lines is a change as a count of each line that it adds, or if negative removes. Where in its file
// a line is does not matter, so a change has the same Lines after a rebase, and those of a squash
// are a sum. A file's mode and a binary file's content count as lines.
type Lines map[uint64]int

var seed = maphash.MakeSeed()

// ReadLines returns the Lines of each commit, against the parents that it is given with.
// Those of a merge are the ones that no parent has. Without byFile, they are the same after a rename too.
func ReadLines(client git.Client, commits []git.Commit, byFile bool) (map[string]Lines, error) {
	var input strings.Builder
	for _, commit := range commits {
		input.WriteString(strings.Join(append([]string{commit.ID}, commit.Parents...), " ") + "\n")
	}
	query := client.Feed(strings.NewReader(input.String()), "diff-tree", "--stdin", "--always", "--root", "-r", "--cc", "-U0",
		"--no-renames", "--full-index", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--ignore-submodules=none")
	all, err := parseLines(query, byFile)
	return all, cmp.Or(query.Close(), err)
}

func parseLines(patch io.Reader, byFile bool) (map[string]Lines, error) {
	all, lines := map[string]Lines{}, Lines{}
	var file uint64
	count := func(text []byte, n int) {
		key := maphash.Bytes(seed, text) ^ file
		lines[key] += n
		if lines[key] == 0 {
			delete(lines, key)
		}
	}
	var blobs []byte // of the file, as "OLD..NEW"
	columns := 0     // of marks before a line's text; none outside a hunk
	scanner := bufio.NewScanner(patch)
	scanner.Buffer(nil, 1<<30)
	for scanner.Scan() {
		line := scanner.Bytes()
		marks := line[:min(columns, len(line))]
		switch {
		case columns > 0 && len(bytes.Trim(marks, "+- \\")) == 0 && len(marks) == columns:
			if len(bytes.Trim(marks, "+")) == 0 {
				count(line[columns:], 1)
			} else if len(bytes.Trim(marks, "-")) == 0 {
				count(line[columns:], -1)
			}
		case bytes.HasPrefix(line, []byte("@@")):
			columns = len(line) - len(bytes.TrimLeft(line, "@")) - 1
		case bytes.HasPrefix(line, []byte("diff ")):
			columns = 0
			if byFile {
				file = maphash.Bytes(seed, line)
			}
		case bytes.HasPrefix(line, []byte("index ")):
			blobs, _, _ = bytes.Cut(bytes.Clone(line[len("index "):]), []byte(" "))
		case bytes.HasPrefix(line, []byte("Binary files ")):
			old, now, _ := bytes.Cut(blobs, []byte(".."))
			for n, blob := range map[int][]byte{-1: old, 1: now} {
				if len(bytes.Trim(blob, "0")) > 0 {
					count(blob, n)
				}
			}
		case bytes.HasPrefix(line, []byte("new ")):
			count(line[bytes.LastIndexByte(line, ' '):], 1)
		case bytes.HasPrefix(line, []byte("old ")), bytes.HasPrefix(line, []byte("deleted ")):
			count(line[bytes.LastIndexByte(line, ' '):], -1)
		case git.IsID(string(line)):
			lines, columns = Lines{}, 0
			all[string(line)] = lines
		}
	}
	return all, scanner.Err()
}

// Pool is the lines that some commits add and remove, from which other commits may be made.
type Pool map[signedLine]int

type signedLine struct {
	line  uint64
	added bool
}

// Add puts a change into the pool, or with reverse the change that undoes it.
func (p Pool) Add(lines Lines, reverse bool) {
	for line, n := range lines {
		p[signedLine{line, n > 0 != reverse}] += max(n, -n)
	}
}

// Take takes a change out of the pool, if all of it is there.
func (p Pool) Take(lines Lines) bool {
	for line, n := range lines {
		if p[signedLine{line, n > 0}] < max(n, -n) {
			return false
		}
	}
	for line, n := range lines {
		p[signedLine{line, n > 0}] -= max(n, -n)
	}
	return true
}
