package rules

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gitlatch/internal/git"
)

const (
	maxLine     = 64 << 20
	binaryProbe = 8000 // like git, call a file binary if a NUL byte comes this early
)

func isBinary(start []byte) bool {
	return bytes.IndexByte(start[:min(len(start), binaryProbe)], 0) >= 0
}

// patchReader reads git's output for some diffs. Each has the commit's id if there are several,
// then a raw line for each file, and then the files' patches.
type patchReader struct {
	set     *Set
	waiting []*diff
	diff    *diff
	byPath  map[string]*file

	file   *file
	inHunk bool
	line   int // the number of the next added line
	offset int // how much of a new or removed file has gone by
}

func (p *patchReader) readAll(patch io.Reader) error {
	reader := bufio.NewReaderSize(patch, 64<<10)
	for {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			line, err = p.finishLine(reader, bytes.Clone(line))
		}
		if err != nil && err != io.EOF {
			return err
		}
		if len(line) == 0 {
			return nil
		}
		if p.inHunk && (line[0] == '+' || line[0] == '-') {
			p.readContent(line[1:], line[0] == '+')
		} else if err := p.readHeader(strings.TrimSuffix(string(line), "\n")); err != nil {
			return err
		}
	}
}

// finishLine reads the rest of a long line, and keeps it unless the file is binary.
func (p *patchReader) finishLine(reader *bufio.Reader, line []byte) ([]byte, error) {
	if p.file == nil {
		return nil, errors.New("git printed a long line outside a patch")
	}
	unread := p.file.binary || p.file.probed && p.offset < binaryProbe && isBinary(line[:1+binaryProbe-p.offset])
	for {
		more, err := reader.ReadSlice('\n')
		if !unread {
			if len(line)+len(more) > cap(line) { // append would grow it in many small steps
				line = slices.Grow(line, len(line))
			}
			line = append(line, more...)
		}
		if len(line) > maxLine {
			return nil, fmt.Errorf("%s has a line of more than %d MB, which the rules cannot check", p.file.path, maxLine>>20)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (p *patchReader) readHeader(header string) error {
	fields := strings.Fields(header)
	switch {
	case len(p.waiting) > 0 && header == p.waiting[0].tip:
		*p = patchReader{set: p.set, diff: p.waiting[0], waiting: p.waiting[1:]}
	case p.diff != nil && len(fields) >= 5 && header[0] == ':':
		_, path, _ := strings.Cut(header, "\t")
		f := &file{path: git.Unquote(path), oldBlob: blobOf(fields[0][1:], fields[2]), blob: blobOf(fields[1], fields[3])}
		f.probed = f.blob == "" || f.oldBlob == "" // the patch shows all of it
		f.binary = f.blob == "" && f.oldBlob == ""
		if p.byPath == nil {
			p.byPath = map[string]*file{}
		}
		p.byPath[f.path] = f
		p.diff.files = append(p.diff.files, f)
	case strings.HasPrefix(header, "diff --git "):
		names := strings.TrimPrefix(header, "diff --git ") // without renames, the two are one
		p.file = p.byPath[git.Unquote(names[:len(names)/2])]
		p.inHunk, p.offset = false, 0
		if p.file == nil {
			return fmt.Errorf("git printed a patch for a file that it did not list: %q", header)
		}
	case p.file != nil && len(fields) >= 3 && strings.HasPrefix(header, "@@ "):
		start, _, _ := strings.Cut(fields[2], ",")
		first, err := strconv.Atoi(start)
		p.inHunk, p.line = true, max(first, 1)
		return err
	case strings.HasPrefix(header, " "):
		p.line++
	}
	return nil
}

func blobOf(mode, id string) string {
	if mode == git.Gitlink || strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

func (p *patchReader) readContent(line []byte, added bool) {
	number := 0
	if added {
		number = p.line
		p.line++
	}
	if p.file.probed && p.offset < binaryProbe {
		p.file.binary = p.file.binary || isBinary(line[:min(len(line), binaryProbe-p.offset)])
		p.offset += len(line)
	}
	if !p.file.binary && (p.file.blob != "" || !added) {
		p.set.matchLine(p.diff, p.file, line, number)
	}
}
