package rules

import (
	"bytes"
	"hash/maphash"
	"slices"

	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
)

const maxExcerpts = 1000 // for each rule and diff

// onLines forbids added lines. A later commit can take one out again, unless it is a secret.
var onLines = kind{
	fault: func(r *rule, count int) string {
		return "fires on " + text.Count(count, "added line") + r.unmetNeeds()
	},
	find: func(j *judge, r *rule) ([]Finding, error) {
		return j.inDiffs(r, func(d *diff) []Finding { return d.addedLines(r) })
	},
	example: func(s *Set, r *rule, example string) bool {
		for line := range bytes.Lines([]byte(example)) {
			line = bytes.TrimRight(line, "\r\n")
			if slices.Contains(s.lines.candidates(line), r.index) && r.matches(line) != nil {
				return true
			}
		}
		return false
	},
}

var seed = maphash.MakeSeed()

// match is a line of a diff that a rule fires on.
type match struct {
	file    *file
	content uint64 // the same for each copy of the line, at any indentation
	line    int    // 0 if it was removed
	text    string
	secret  bool
}

// matchLine keeps a line of a file for each rule that it breaks. A removed line has the number 0.
func (s *Set) matchLine(d *diff, f *file, line []byte, number int) {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	for _, index := range s.lines.candidates(line) {
		r := s.rules[index]
		if !f.isCoveredBy(r) && (number > 0 || !d.merged) {
			continue
		}
		spans := r.matches(line)
		if spans == nil {
			continue
		}
		m := match{file: f, content: maphash.Bytes(seed, bytes.TrimSpace(line)), line: number}
		if number == 0 {
			d.removed[index] = append(d.removed[index], m)
			continue
		}
		m.secret = r.isSecret(line, spans)
		if m.secret {
			m.text = audit.Mask
		} else if len(d.added[index]) < maxExcerpts+len(d.removed[index]) {
			m.text = s.quote(line, spans[0][0])
		}
		d.added[index] = append(d.added[index], m)
	}
}

// addedLines cancels an added line against a removed one with the same text, in any file that the
// rule covers. That takes care of renames too.
func (d *diff) addedLines(r *rule) []Finding {
	removed := map[uint64]int{}
	for _, m := range d.removed[r.index] {
		removed[m.content]++
	}
	var found []Finding
	for _, m := range d.added[r.index] {
		switch {
		case m.file.binary:
		case removed[m.content] > 0:
			removed[m.content]--
		default:
			found = append(found, Finding{Path: m.file.path, Line: m.line, Text: m.text, Secret: m.secret, Lasting: m.secret, content: m.content})
		}
	}
	return found
}
