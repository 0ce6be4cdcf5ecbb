package rules

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
)

const (
	binaryProbe   = 8000 // like git, call a file binary if a NUL byte comes this early
	maxExcerpts   = 1000 // for each rule
	excerptLength = 160
)

func isBinary(start []byte) bool {
	return bytes.IndexByte(start[:min(len(start), binaryProbe)], 0) >= 0
}

// hit is a rule's match on an added line, or with line 0 on a path. It is small, as there can be many.
type hit struct {
	content          uint64
	rule, file, line int32
}

// anywhere is the same for each copy of the line.
func (h hit) anywhere() hit { return hit{content: h.content, rule: h.rule} }

type file struct {
	path    string
	blob    string
	whole   bool // the patch shows all of it
	skipped bool // binary, or a submodule
}

// scan is shown the lines of a change, and keeps only what the rules match.
type scan struct {
	*Set
	seed     maphash.Seed
	files    []file
	hits     []hit
	excerpts map[hit]string
	quoted   []int
	removed  map[hit]int // by anywhere
	covered  []int8      // for the current file and each rule: unknown, yes or no
}

func (s *Set) newScan() *scan {
	return &scan{Set: s, seed: maphash.MakeSeed(), excerpts: map[hit]string{}, removed: map[hit]int{},
		quoted: make([]int, len(s.rules)), covered: make([]int8, len(s.rules))}
}

func (sc *scan) current() *file { return &sc.files[len(sc.files)-1] }

func (sc *scan) startFile(path string) {
	again := len(sc.files) > 0 && sc.current().path == path // a change of type comes as two patches
	sc.files = append(sc.files, file{path: path})
	clear(sc.covered)
	for rule, parsed := range sc.parsed {
		if parsed == nil && !again && covers(sc.rules[rule], path) {
			sc.hits = append(sc.hits, hit{rule: int32(rule), file: int32(len(sc.files) - 1)})
		}
	}
}

func (sc *scan) match(line []byte, number int32, added bool) {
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

// withoutMoved cancels an added line against a removed one with the same text, in any file and
// at any indentation. That covers renames too.
func (sc *scan) withoutMoved(hits []hit) []hit {
	return slices.DeleteFunc(hits, func(h hit) bool {
		moved := h.line > 0 && sc.removed[h.anywhere()] > 0
		if moved {
			sc.removed[h.anywhere()]--
		}
		return moved
	})
}
