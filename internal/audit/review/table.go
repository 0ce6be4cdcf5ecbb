package review

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/sys/text"
)

// row holds the columns before the command.
type row [8]string

const (
	verdictColumn = 2
	widestColumn  = 32
)

var headings = row{"TIME", "EVENT", "VERDICT", "RULES", "OUTCOME", "AGENT", "VIA", "REPO"}

// Table prints records in the order of their times, a line each.
type Table struct {
	JSON bool

	out     *bufio.Writer
	style   Style
	sorter  read.Sorter
	widths  [len(headings)]int
	started bool
	marked  string // the id of a record to point out
}

// NewTable returns a table, or with asJSON a writer of JSON Lines.
func NewTable(out *bufio.Writer, style Style, asJSON bool) *Table {
	t := &Table{JSON: asJSON, out: out, style: style}
	t.widen(headings)
	return t
}

// Add holds a record back until Flush.
func (t *Table) Add(r *audit.Record, line []byte) {
	if !t.JSON {
		t.widen(columns(r))
	} else if line == nil {
		line = bytes.TrimSpace(r.Line())
	}
	t.sorter.Add(r, line)
}

// Empty reports whether no record waits.
func (t *Table) Empty() bool { return t.sorter.Empty() }

// Flush prints the records that wait.
func (t *Table) Flush() error {
	var compact bytes.Buffer
	err := t.sorter.Flush(func(r *audit.Record, line []byte) {
		if t.JSON {
			// The decoder may forgive a fault that others do not.
			compact.Reset()
			if json.Compact(&compact, line) != nil {
				_ = json.Compact(&compact, r.Line())
			}
			fmt.Fprintln(t.out, SafeJSON(compact.Bytes()))
			return
		}
		if !t.started {
			t.started = true
			fmt.Fprintln(t.out, t.style.paint(bold, t.format(headings, "COMMAND", false)))
		}
		fmt.Fprintln(t.out, t.format(columns(r), Command(r), r.ID == t.marked))
	})
	return cmp.Or(err, t.out.Flush())
}

func columns(r *audit.Record) row {
	cells := row{r.Time.Local().Format(time.DateTime), r.ID, r.Verdict, strings.Join(r.Rules, ","), Outcome(r), r.Agent, r.Source, ""}
	if r.Repo != "" {
		cells[len(cells)-1] = filepath.Base(r.Repo)
	}
	for i, cell := range cells {
		cells[i] = cut(text.Escape(cmp.Or(cell, "-")), widestColumn)
	}
	return cells
}

// Command returns a record's call as one line of inert text.
func Command(r *audit.Record) string {
	if r.Verdict == audit.Gap {
		return text.Escape("outside the shim: " + strings.Join(r.Notes, "; "))
	}
	words := r.Argv
	if len(words) > 0 && r.Source == audit.SourceShim {
		words = slices.Concat([]string{filepath.Base(words[0])}, words[1:])
	}
	return text.Command(words...)
}

// Outcome says in a few words how git ended a call, or nothing if the shim did not wait.
func Outcome(r *audit.Record) string {
	if r.Verdict == audit.Gap && len(r.Commits) > 0 {
		return fmt.Sprintf("%.7s", r.Commits[0])
	}
	if r.Exit == nil {
		return r.Unfinished
	}
	words := fmt.Sprint("exit ", *r.Exit)
	switch tips := slices.Concat(r.Commits, r.Pushed); {
	case r.Signal != 0:
		words = fmt.Sprint("killed by signal ", r.Signal)
	case *r.Exit != 0:
	case len(tips) == 0:
		words = "ok"
	case len(tips) == 1:
		words = fmt.Sprintf("ok %.7s", tips[0])
	default:
		words = fmt.Sprintf("ok %.7s+%d", tips[0], len(tips)-1)
	}
	if r.DurationMS >= 1000 {
		words += " " + Duration(r.DurationMS)
	}
	return words
}

// Duration rounds milliseconds to what a reader cares about: 40ms, 2.5s, 3m20s.
func Duration(milliseconds int64) string {
	d := time.Duration(milliseconds) * time.Millisecond
	switch {
	case d >= 10*time.Second:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	}
	return d.String()
}

func (t *Table) widen(cells row) {
	for i, cell := range cells {
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
	}
}

func (t *Table) format(cells row, command string, marked bool) string {
	var line strings.Builder
	if marked {
		line.WriteString("> ")
	} else if t.marked != "" {
		line.WriteString("  ")
	}
	room := t.style.Width - line.Len()
	for i, cell := range cells {
		padding := strings.Repeat(" ", t.widths[i]+2-utf8.RuneCountInString(cell))
		room -= t.widths[i] + 2
		if i == verdictColumn {
			cell = t.style.paint(verdictColours[cell], cell)
		}
		line.WriteString(cell + padding)
	}
	if t.style.Width > 0 {
		// On a narrow terminal the command wraps: it is what the reader came for.
		for room < 50 {
			room += t.style.Width
		}
		command = cut(command, room)
	}
	return line.String() + command
}
