package rules

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strconv"
	"strings"

	"gitlatch/internal/realgit"
)

// Limits of a scan.
const (
	maxLine       = 64 << 20
	binaryProbe   = 8000 // like git, call a file binary if a NUL byte comes this early
	maxExcerpts   = 1000 // for each rule
	excerptLength = 160
)

// diffOptions give the same patch whatever the user's settings and attributes.
var diffOptions = []string{"-p", "-U0", "--text", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix",
	"--full-index", "--no-color", "--ignore-submodules=none", "--submodule=short"}

// hit is a rule's match on an added line, or with line 0 on a path. It is small, as there can be many.
type hit struct {
	content          uint64
	rule, file, line int32
}

type file struct {
	path    string
	blob    string
	whole   bool // the patch shows all of it
	skipped bool // binary, or a submodule
}

// scan reads a patch as a stream, and keeps only what the rules match.
type scan struct {
	*Set
	seed     maphash.Seed
	files    []file
	hits     []hit
	excerpts map[hit]string
	quoted   []int
	removed  map[hit]int // by rule and content
	covered  []int8      // for the current file and each rule: unknown, yes or no

	inHunk bool
	line   int32
	offset int
}

func (s *Set) scan(patch io.Reader) (*scan, error) {
	sc := &scan{Set: s, seed: maphash.MakeSeed(), excerpts: map[hit]string{}, removed: map[hit]int{},
		quoted: make([]int, len(s.rules)), covered: make([]int8, len(s.rules))}
	reader := bufio.NewReaderSize(patch, 64<<10)
	var long []byte
	for {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long[:0], line...)
			for errors.Is(err, bufio.ErrBufferFull) && len(sc.files) > 0 {
				line, err = reader.ReadSlice('\n')
				if sc.current().skipped || bytes.IndexByte(long[:binaryProbe], 0) >= 0 && sc.offset == 0 && sc.current().whole {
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
			sc.dropMoved()
			return sc, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (sc *scan) current() *file { return &sc.files[len(sc.files)-1] }

func (sc *scan) read(line []byte) {
	if sc.inHunk && (line[0] == '+' || line[0] == '-') {
		sc.readContent(line[1:], line[0] == '+')
		return
	}
	header := strings.TrimSuffix(string(line), "\n")
	if names, ok := strings.CutPrefix(header, "diff --git "); ok {
		sc.startFile(realgit.Unquote(names[:len(names)/2])) // without renames, the two names are one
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
		sc.current().skipped = sc.current().skipped || !sc.inHunk && !strings.HasPrefix(header, "---") && !strings.HasPrefix(header, "+++") && strings.HasSuffix(header, " 160000")
	}
}

func (sc *scan) startFile(path string) {
	again := len(sc.files) > 0 && sc.current().path == path // a change of type comes as two patches
	sc.files, sc.inHunk, sc.offset = append(sc.files, file{path: path}), false, 0
	clear(sc.covered)
	for rule, parsed := range sc.parsed {
		if parsed == nil && !again && covers(sc.rules[rule], path) {
			sc.hits = append(sc.hits, hit{rule: int32(rule), file: int32(len(sc.files) - 1)})
		}
	}
}

func (sc *scan) readContent(line []byte, added bool) {
	f, number := sc.current(), sc.line
	if added {
		sc.line++
	}
	if f.whole && sc.offset < binaryProbe {
		f.skipped = f.skipped || bytes.IndexByte(line[:min(len(line), binaryProbe-sc.offset)], 0) >= 0
		sc.offset += len(line)
	}
	if f.skipped {
		return
	}
	if line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")); number <= 1 {
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	for _, rule := range sc.candidates(line) {
		if added && !sc.covers(rule) {
			continue
		}
		at := sc.find(rule, line)
		if at < 0 {
			continue
		}
		h := hit{content: maphash.Bytes(sc.seed, bytes.TrimSpace(line)), rule: int32(rule)}
		if !added {
			sc.removed[h]++
			continue
		}
		h.file, h.line = int32(len(sc.files)-1), number
		if sc.hits = append(sc.hits, h); sc.quoted[rule] < maxExcerpts {
			sc.excerpts[h] = excerpt(line, at)
			sc.quoted[rule]++
		}
	}
}

func (sc *scan) covers(rule int) bool {
	if sc.covered[rule] == 0 {
		if sc.covered[rule] = -1; covers(sc.rules[rule], sc.current().path) {
			sc.covered[rule] = 1
		}
	}
	return sc.covered[rule] > 0
}

func excerpt(line []byte, at int) string {
	if len(line) <= excerptLength {
		return string(bytes.TrimSpace(line))
	}
	start := max(0, at-excerptLength/4)
	return "…" + strings.ToValidUTF8(string(line[start:min(len(line), start+excerptLength)]), "") + "…"
}

// dropMoved cancels an added line against a removed one with the same text, in any file and
// at any indentation. That covers renames too.
func (sc *scan) dropMoved() {
	sc.hits = slices.DeleteFunc(sc.hits, func(h hit) bool {
		key := hit{content: h.content, rule: h.rule}
		if h.line == 0 || sc.files[h.file].skipped || sc.removed[key] == 0 {
			return h.line > 0 && sc.files[h.file].skipped
		}
		sc.removed[key]--
		return true
	})
}

// dropBinary looks at the beginning of each changed file with a hit, which the patch did not show.
func (sc *scan) dropBinary(git realgit.Git) error {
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
	query := git.Feed(strings.NewReader(blobs.String()), "cat-file", "--batch=%(objectsize)")
	reader := bufio.NewReaderSize(query, 64<<10)
	for _, f := range asked {
		var size int
		if _, err := fmt.Fscanln(reader, &size); err != nil {
			return cmp.Or(query.Close(), err)
		}
		start, _ := reader.Peek(min(size, binaryProbe))
		f.skipped = bytes.IndexByte(start, 0) >= 0
		_, _ = reader.Discard(size + 1) // a short read shows in git's status
	}
	sc.hits = slices.DeleteFunc(sc.hits, func(h hit) bool { return h.line > 0 && sc.files[h.file].skipped })
	return query.Close()
}
