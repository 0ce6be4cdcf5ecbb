package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"gitlatch/internal/sys/text"
)

const maxProblems = 10

// file is one policy file while it is read. It gathers every problem.
type file struct {
	name     string
	text     string
	tables   []*table
	sources  map[string]string
	problems []error
}

// table is a TOML table that remembers which keys were asked for: the rest are misspelt.
type table struct {
	Origin
	values map[string]any
	known  []string
}

func decode(name string, data []byte) (*table, error) {
	// The library would keep the carriage returns in a string of several lines.
	f := &file{name: name, text: strings.ReplaceAll(string(data), "\r\n", "\n"), sources: map[string]string{}}
	switch {
	case len(data) > MaxSize:
		return nil, fmt.Errorf("%s: larger than %d kB", name, MaxSize>>10)
	case depth(f.text) > maxDepth:
		return nil, fmt.Errorf("%s: nested more than %d levels deep", name, maxDepth)
	case strings.Contains(f.text, "\x00"):
		return nil, fmt.Errorf("%s: holds NUL bytes, as UTF-16 does: save it as UTF-8", name)
	}
	var values map[string]any
	if _, err := toml.Decode(f.text, &values); err != nil {
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, fmt.Errorf("%s:%d: %s", name, syntax.Position.Line, text.Escape(syntax.Message))
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f.add(nil, values), nil
}

func (f *file) add(path []any, values map[string]any) *table {
	t := &table{Origin: Origin{f, path}, values: values}
	f.tables = append(f.tables, t)
	return t
}

func (f *file) finish() error {
	for _, t := range f.tables {
		for _, key := range slices.Sorted(maps.Keys(t.values)) {
			if !slices.Contains(t.known, key) && len(f.problems) < maxProblems {
				t.fail(key, "unknown key %q, did you mean %q?", key, nearest(key, t.known))
			}
		}
	}
	return errors.Join(f.problems...)
}

func (t *table) fail(key, format string, args ...any) {
	if len(t.file.problems) < maxProblems {
		t.file.problems = append(t.file.problems, t.Errorf(key, format, args...))
	}
}

func (t *table) has(key string) bool {
	t.known = append(t.known, key)
	_, ok := t.values[key]
	if ok {
		setting := ""
		for _, step := range t.path {
			setting += fmt.Sprint(step, ".")
		}
		t.file.sources[setting+key] = t.file.name
	}
	return ok
}

// forbid refuses keys in a repository's file.
func (t *table) forbid(keys ...string) {
	for _, key := range keys {
		if t.has(key) {
			t.fail(key, "only the installed policy may set %q", key)
		}
	}
}

func (t *table) require(keys ...string) {
	for _, key := range keys {
		if value, isText := t.values[key].(string); !t.has(key) || isText && strings.TrimSpace(value) == "" {
			t.fail(key, "[[%s]] needs %q", t.path[0], key)
		}
	}
}

// read stores key's value, and reports whether there was one of the right type.
func read[T string | bool | int64 | []any | map[string]any](t *table, key string, into *T) bool {
	if !t.has(key) {
		return false
	}
	value, ok := t.values[key].(T)
	if !ok {
		t.fail(key, "%s must be %s", key, kind(value))
		return false
	}
	*into = value
	return true
}

func kind(value any) string {
	switch value.(type) {
	case string:
		return "a string in quotes"
	case bool:
		return "true or false"
	case int64:
		return "a whole number"
	case []any:
		return "a list in [brackets]"
	}
	return "a table"
}

func (t *table) strings(key string) []string {
	var items []any
	read(t, key, &items)
	var all []string
	for _, item := range items {
		if s, ok := item.(string); ok {
			all = append(all, s)
		} else {
			t.fail(key, "%s must hold only strings", key)
		}
	}
	return all
}

func (t *table) table(key string) *table {
	var values map[string]any
	read(t, key, &values)
	return t.file.add(append(slices.Clone(t.path), key), values)
}

func (t *table) tables(key string) []*table {
	if !t.has(key) {
		return nil
	}
	items, ok := asTables(t.values[key])
	if !ok {
		t.fail(key, "write each %s as [[%s]], in double brackets", key, key)
	}
	var all []*table
	for i, values := range items {
		all = append(all, t.file.add(append(slices.Clone(t.path), key, i), values))
	}
	return all
}

// asTables takes [[name]] sections and name = [{...}] alike.
func asTables(value any) ([]map[string]any, bool) {
	items, inline := value.([]any)
	if !inline {
		tables, ok := value.([]map[string]any)
		return tables, ok
	}
	tables := make([]map[string]any, len(items))
	for i, item := range items {
		tables[i], _ = item.(map[string]any)
		if tables[i] == nil {
			return nil, false
		}
	}
	return tables, true
}

func nearest(key string, known []string) string {
	key = strings.ToLower(key[:min(len(key), 64)])
	return slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(key, a), distance(key, b)) })
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
