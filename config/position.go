package config

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/BurntSushi/toml"
)

// Origin is the place of a table in a policy file.
type Origin struct {
	file *file
	path []any // keys and list indexes
}

// File names the file.
func (o Origin) File() string { return o.file.name }

// Errorf returns an error that begins with the file and line of one of the table's keys,
// or of the table if it has no such key.
func (o Origin) Errorf(key, format string, args ...any) error {
	line, ok := o.file.lineOf(append(slices.Clone(o.path), key))
	if !ok {
		line, _ = o.file.lineOf(o.path)
	}
	return fmt.Errorf("%s:%d: %s", o.file.name, line, fmt.Sprintf(format, args...))
}

// lineOf finds the shortest beginning of the file that holds path. The TOML library keeps one
// position for a key's name, which is wrong for all [[rule]] tables but the last.
func (f *file) lineOf(path []any) (int, bool) {
	var ends []int
	end := 0
	for line := range strings.Lines(f.text) {
		end += len(line)
		ends = append(ends, end)
	}
	index := sort.Search(len(ends), func(i int) bool {
		// A cut inside a value of several lines does not parse: move it on, within reason.
		for _, end := range append(slices.Clone(ends[i:min(i+12, len(ends))]), len(f.text)) {
			var values map[string]any
			if _, err := toml.Decode(f.text[:end], &values); err == nil {
				return holds(values, path)
			}
		}
		return false
	})
	return index + 1, index < len(ends)
}

func holds(value any, path []any) bool {
	if len(path) == 0 {
		return true
	}
	if index, ok := path[0].(int); ok {
		tables, _ := asTables(value)
		return index < len(tables) && holds(tables[index], path[1:])
	}
	table, _ := value.(map[string]any)
	next, ok := table[path[0].(string)]
	return ok && holds(next, path[1:])
}

// depth bounds how deeply a TOML text nests, by brackets or by dotted keys. The library
// recurses without limit, so this is asked first.
func depth(s string) int {
	deepest, brackets, dots := 0, 0, 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '[', '{':
			brackets++
		case ']', '}':
			brackets = max(0, brackets-1)
		case '.':
			dots++
		case '\n', ',', '=':
			dots = 0
		case '#':
			for i+1 < len(s) && s[i+1] != '\n' {
				i++
			}
		case '"', '\'':
			i = endOfString(s, i)
		}
		deepest = max(deepest, brackets+dots)
	}
	return deepest
}

func endOfString(s string, start int) int {
	quote := s[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s[start:], triple) {
		quote = triple
	}
	i := start + len(quote)
	for ; i < len(s) && !strings.HasPrefix(s[i:], quote); i++ {
		if s[i] == '\\' && quote[0] == '"' {
			i++
		}
	}
	// Quotes right before a closing triple belong to the string.
	for len(quote) == 3 && i+3 < len(s) && s[i+3] == quote[0] {
		i++
	}
	return i + len(quote) - 1
}
