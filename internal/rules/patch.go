package rules

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gitlatch/internal/git"
)

const maxLine = 64 << 20

// diffOptions give the same patch whatever the user's settings and attributes.
var diffOptions = []string{"-p", "-U0", "--text", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix",
	"--full-index", "--no-color", "--ignore-submodules=none", "--submodule=short"}

// scanPatch has git compare a commit with another, or with the index if tip is empty.
func (s *Set) scanPatch(client git.Client, base, tip string) (*scan, error) {
	args := slices.Concat([]string{"diff-tree", "-r"}, diffOptions, []string{base, tip, "--"})
	if tip == "" {
		args = slices.Concat([]string{"diff-index", "--cached", "--ita-invisible-in-index"}, diffOptions, []string{base, "--"})
	}
	query := client.With("-c", "core.quotePath=true").Start(args...)
	found, err := s.readPatch(query)
	if err = cmp.Or(err, query.Close()); err != nil {
		return nil, err
	}
	return found, found.dropBinary(client)
}

// patchScan is a scan with its place in a patch.
type patchScan struct {
	*scan
	inHunk bool
	line   int32
	offset int
}

func (s *Set) readPatch(patch io.Reader) (*scan, error) {
	sc := patchScan{scan: s.newScan()}
	reader := bufio.NewReaderSize(patch, 64<<10)
	var long []byte
	for {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long[:0], line...)
			for errors.Is(err, bufio.ErrBufferFull) && len(sc.files) > 0 {
				line, err = reader.ReadSlice('\n')
				if sc.current().skipped || isBinary(long) && sc.offset == 0 && sc.current().whole {
					continue
				}
				if len(long) > maxLine {
					return nil, fmt.Errorf("%s has a line of more than %d MB, which the rules cannot check", sc.current().path, maxLine>>20)
				}
				if len(long)+len(line) > cap(long) { // append would grow it in many small steps
					long = slices.Grow(long, len(long))
				}
				long = append(long, line...)
			}
			line = long
		}
		if len(line) > 0 {
			sc.read(line)
		}
		if err == io.EOF {
			sc.hits = sc.withoutMoved(slices.DeleteFunc(sc.hits, sc.isSkipped))
			return sc.scan, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (sc *patchScan) read(line []byte) {
	if sc.inHunk && (line[0] == '+' || line[0] == '-') {
		sc.readContent(line[1:], line[0] == '+')
		return
	}
	header := strings.TrimSuffix(string(line), "\n")
	if names, ok := strings.CutPrefix(header, "diff --git "); ok {
		sc.startFile(git.Unquote(names[:len(names)/2])) // without renames, the two names are one
		sc.inHunk, sc.offset = false, 0
		return
	}
	switch fields := strings.Fields(header); {
	case len(sc.files) == 0:
	case line[0] == ' ':
		sc.line++
	case len(fields) >= 3 && fields[0] == "@@":
		start, _, _ := strings.Cut(fields[2], ",")
		first, _ := strconv.ParseInt(start, 10, 32)
		sc.inHunk, sc.line = true, int32(first)
	case len(fields) >= 2 && fields[0] == "index":
		old, blob, _ := strings.Cut(fields[1], "..")
		sc.current().blob, sc.current().whole = blob, strings.Trim(old, "0") == "" || strings.Trim(blob, "0") == ""
		fallthrough
	default:
		sc.current().skipped = sc.current().skipped || !sc.inHunk && !strings.HasPrefix(header, "---") && !strings.HasPrefix(header, "+++") && strings.HasSuffix(header, " "+git.Gitlink)
	}
}

func (sc *patchScan) readContent(line []byte, added bool) {
	f, number := sc.current(), sc.line
	if added {
		sc.line++
	}
	if f.whole && sc.offset < binaryProbe {
		f.skipped = f.skipped || isBinary(line[:min(len(line), binaryProbe-sc.offset)])
		sc.offset += len(line)
	}
	if !f.skipped {
		sc.match(line, number, added)
	}
}

func (sc *scan) isSkipped(h hit) bool { return h.line > 0 && sc.files[h.file].skipped }

// dropBinary looks at the beginning of each changed file with a hit, which the patch did not show.
func (sc *scan) dropBinary(client git.Client) error {
	var asked []*file
	var blobs strings.Builder
	for _, h := range sc.hits {
		if f := &sc.files[h.file]; h.line > 0 && !f.whole {
			f.whole, asked = true, append(asked, f)
			blobs.WriteString(f.blob + "\n")
		}
	}
	if len(asked) == 0 {
		return nil
	}
	query := client.Feed(strings.NewReader(blobs.String()), "cat-file", "--batch=%(objectsize)")
	reader := bufio.NewReaderSize(query, 64<<10)
	for _, f := range asked {
		var size int
		if _, err := fmt.Fscanln(reader, &size); err != nil {
			return cmp.Or(query.Close(), err)
		}
		start, _ := reader.Peek(min(size, binaryProbe))
		f.skipped = isBinary(start)
		_, _ = reader.Discard(size + 1) // a short read shows in git's status
	}
	sc.hits = slices.DeleteFunc(sc.hits, sc.isSkipped)
	return query.Close()
}
