// Package review prints records and counters for a terminal, where logged text stays text.
package review

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
)

// Style is what the output can show. The zero value suits a file or a pipe.
type Style struct {
	Colour bool
	Width  int // zero means no limit
}

// StyleOf returns the style for a stream.
func StyleOf(file *os.File) Style {
	width, _, err := term.GetSize(int(file.Fd()))
	return Style{Colour: err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: max(width, 0)}
}

const bold = "1"

var verdictColours = map[string]string{audit.Refuse: "31", audit.Strip: "33", audit.Snapshot: "36", audit.Observe: "35",
	audit.Granted: "32", audit.Gap: "31"}

func (s Style) paint(colour, plain string) string {
	if !s.Colour || colour == "" {
		return plain
	}
	return "\x1b[" + colour + "m" + plain + "\x1b[0m"
}

// cut shortens s to a width.
func cut(s string, width int) string {
	if utf8.RuneCountInString(s) <= width {
		return s
	}
	return string([]rune(s)[:width-1]) + "…"
}

// SafeJSON returns JSON with the characters that act on a terminal as \u escapes.
// JSON itself lets delete, the C1 controls and direction marks stand.
func SafeJSON(encoded []byte) string {
	var out strings.Builder
	for _, r := range string(encoded) {
		if r >= 0x7f && text.Escape(string(r)) != string(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
