package rules

import (
	"bytes"
	"slices"
	"strings"

	"gitlatch/internal/audit"
)

const (
	excerptLength = 160
	longestToken  = 512
)

// isSecret reports whether what a rule matched in a text must not be printed or published.
func (r *rule) isSecret(text []byte, spans [][]int) bool {
	return r.Secret || r.Pattern != "" && slices.ContainsFunc(spans, func(span []int) bool {
		// A pattern may match only a part of a token, such as its prefix.
		before := text[max(0, span[0]-longestToken):span[0]]
		start := span[0] - len(before) + len(bytes.TrimRightFunc(before, inToken))
		after := text[span[1]:min(len(text), span[1]+longestToken)]
		end := span[1] + len(after) - len(bytes.TrimLeftFunc(after, inToken))
		return audit.HasSecret(string(text[start:end]))
	})
}

func inToken(r rune) bool {
	return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// quote returns the part of a line around an offset, as it may be printed. Another rule's
// secret may be on the same line.
func (s *Set) quote(line []byte, at int) string {
	for _, r := range s.rules {
		if r.Secret && r.Pattern != "" && r.matches(line) != nil {
			return audit.Mask
		}
	}
	if len(line) <= excerptLength {
		return audit.Redact(string(bytes.TrimSpace(line)))
	}
	// It is cut only once it is redacted, since half a token no longer looks like one.
	start := max(0, at-longestToken)
	shown := audit.Redact(string(line[start:min(len(line), at+longestToken)]))
	from := min(len(shown), max(0, len(audit.Redact(string(line[start:at])))-excerptLength/4))
	return "…" + strings.ToValidUTF8(shown[from:min(len(shown), from+excerptLength)], "") + "…"
}
