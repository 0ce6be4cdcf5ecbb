package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// mark ends each line that gitlatch adds, so that it can take out just those.
const mark = " # gitlatch"

// TOML is a settings file that is being edited, a statement at a time.
type TOML struct {
	prefix, eol string
	statements  []statement
	unended     bool // the file has no last line break
}

// statement is a table's header, a key with its value, or a line with neither.
type statement struct {
	text   string
	table  toml.Key // the one that it is in, or that it opens
	key    toml.Key // from the top, if it has a value
	header bool
}

func (s statement) ours() bool { return strings.HasSuffix(strings.TrimRight(s.text, blanks), mark) }

// ParseTOML reads a file.
func ParseTOML(text string) (*TOML, error) {
	body := strings.TrimPrefix(text, byteOrderMark)
	if _, err := decodeTOML(body); err != nil {
		return nil, err
	}
	doc := &TOML{prefix: text[:len(text)-len(body)], eol: lineBreak(body), unended: body != "" && !strings.HasSuffix(body, "\n")}
	if doc.unended {
		body += doc.eol
	}
	// A statement is the shortest run of lines that the library accepts on its own.
	var table toml.Key
	start, end := 0, 0
	for line := range strings.Lines(body) {
		opens := start == end
		end += len(line)
		if !opens && !strings.ContainsAny(line, "]}") && !strings.Contains(line, `"""`) && !strings.Contains(line, "'''") {
			continue
		}
		s := statement{text: body[start:end], table: table}
		meta, err := toml.Decode(s.text, new(map[string]any))
		if err != nil {
			continue
		}
		if keys := meta.Keys(); len(keys) > 0 {
			key := slices.MinFunc(keys, func(a, b toml.Key) int { return len(a) - len(b) })
			s.header = strings.HasPrefix(strings.TrimSpace(s.text), "[")
			if s.header {
				s.table, table = key, key
			} else {
				s.key = slices.Concat(table, key)
			}
		}
		doc.statements, start = append(doc.statements, s), end
	}
	if start < len(body) {
		return nil, fmt.Errorf("line %d: cannot tell where this value ends", lineAt(body, start))
	}
	return doc, nil
}

func decodeTOML(text string) (tree Tree, err error) {
	_, err = toml.Decode(text, &tree)
	if err != nil {
		err = fmt.Errorf("not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	return tree, err
}

func (t *TOML) String() string {
	var out strings.Builder
	for _, s := range t.statements {
		out.WriteString(s.text)
	}
	if t.unended {
		return t.prefix + strings.TrimSuffix(out.String(), t.eol)
	}
	return t.prefix + out.String()
}

// Tree returns the content as it now stands.
func (t *TOML) Tree() (Tree, error) { return decodeTOML(strings.TrimPrefix(t.String(), t.prefix)) }

func (t *TOML) assignment(table, key toml.Key, value any) statement {
	// JSON's strings, numbers and booleans are TOML's too.
	text := key[len(table):].String() + " = " + string(Encode(value)) + mark + t.eol
	return statement{text: text, table: table, key: key}
}

// closed returns an error if a value written in one piece stands where key would go.
func (t *TOML) closed(key toml.Key) error {
	for _, s := range t.statements {
		if len(s.key) > 0 && len(s.key) <= len(key) && slices.Equal(s.key, key[:len(s.key)]) {
			return fmt.Errorf("%s is written inline, so nothing can be added to it: write it as a table with a header", s.key)
		}
	}
	return nil
}

// Set gives a key a string, a number or a boolean.
func (t *TOML) Set(value any, keys ...string) error {
	key, parent := toml.Key(keys), toml.Key(keys[:len(keys)-1])
	if tree, err := t.Tree(); err != nil || tree.Get(keys...) == value {
		return err
	}
	if i := slices.IndexFunc(t.statements, func(s statement) bool { return slices.Equal(s.key, key) }); i >= 0 {
		t.statements[i] = t.assignment(t.statements[i].table, key, value)
		return nil
	}
	if err := t.closed(key); err != nil {
		return err
	}
	opensParent := func(s statement) bool {
		return s.header && slices.Equal(s.table, parent) ||
			len(s.table) < len(parent) && len(s.key) > len(parent) && slices.Equal(s.key[:len(parent)], parent)
	}
	switch i := slices.IndexFunc(t.statements, opensParent); {
	case len(parent) == 0:
		t.statements = slices.Insert(t.statements, t.top(), t.assignment(nil, key, value))
	case i >= 0:
		t.statements = slices.Insert(t.statements, i+1, t.assignment(t.statements[i].table, key, value))
	default:
		t.statements = append(t.statements, statement{text: "[" + parent.String() + "]" + mark + t.eol, table: parent, header: true}, t.assignment(parent, key, value))
	}
	return nil
}

// top returns the place for a key outside all tables. Editors look for "#:schema" in the first line.
func (t *TOML) top() int {
	if len(t.statements) > 0 && strings.HasPrefix(t.statements[0].text, "#:") {
		return 1
	}
	return 0
}

// Append adds a table to an array of tables.
func (t *TOML) Append(values map[string]any, keys ...string) error {
	if err := t.closed(keys); err != nil {
		return err
	}
	table := toml.Key(keys)
	t.statements = append(t.statements, statement{text: "[[" + table.String() + "]]" + mark + t.eol, table: table, header: true})
	for _, name := range slices.Sorted(maps.Keys(values)) {
		t.statements = append(t.statements, t.assignment(table, slices.Concat(table, toml.Key{name}), values[name]))
	}
	return nil
}

// Withdraw takes out the lines that Set and Append wrote, if chosen takes their key.
// A header stays while other keys depend on it.
func (t *TOML) Withdraw(chosen func(key []string) bool) {
	needed := false
	for i, s := range slices.Backward(t.statements) {
		goes := s.ours() && (s.header && !needed || s.key != nil && chosen(s.key))
		if goes {
			t.statements = slices.Delete(t.statements, i, i+1)
		}
		needed = !s.header && (needed || s.key != nil && !goes)
	}
}
