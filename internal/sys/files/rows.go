package files

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"
)

const maxRowsSize = 1 << 30

// Format is a kind of state file. Such a file has a line with Name and Version, a line of
// quoted strings for each row, and a last line "end". Unlike JSON, it keeps any file name whole.
type Format struct {
	Name    string
	Version int
}

// Write replaces the file at path.
func (f Format) Write(path string, rows [][]string, mode fs.FileMode) error {
	data := fmt.Appendf(nil, "%s %d\n", f.Name, f.Version)
	for _, row := range rows {
		for i, field := range row {
			if i > 0 {
				data = append(data, ' ')
			}
			data = strconv.AppendQuote(data, field)
		}
		data = append(data, '\n')
	}
	return Replace(path, append(data, "end\n"...), mode)
}

// Read returns the rows of the file at path, each with at least one field.
func (f Format) Read(path string) ([][]string, error) {
	data, err := Read(path, maxRowsSize, syscall.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	rows, err := f.parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rows, nil
}

// ErrDamaged is the cause when a state file cannot be understood.
var ErrDamaged = errors.New("the file is damaged")

func (f Format) parse(data string) ([][]string, error) {
	header, body, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(data, "\ufeff"), "\r\n", "\n"), "\n")
	name, number, _ := strings.Cut(header, " ")
	version, err := strconv.Atoi(number)
	if name == f.Name && version > f.Version {
		return nil, fmt.Errorf("format version %d needs a newer gitlatch", version)
	}
	body, whole := strings.CutSuffix(body, "end\n")
	if name != f.Name || err != nil || version < 1 || !whole {
		return nil, ErrDamaged
	}
	var rows [][]string
	for line := range strings.Lines(body) {
		var row []string
		for len(row) == 0 || line != "\n" {
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				return nil, ErrDamaged
			}
			field, _ := strconv.Unquote(quoted)
			row, line = append(row, field), strings.TrimPrefix(line[len(quoted):], " ")
		}
		rows = append(rows, row)
	}
	return rows, nil
}
