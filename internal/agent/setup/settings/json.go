package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Dialect is what a program accepts beyond standard JSON.
type Dialect struct {
	Comments, TrailingCommas, ByteOrderMark bool
}

// JSON is a settings file that is being edited.
type JSON struct {
	root   hujson.Value
	prefix string
	// eol and indent are the file's own. Both are empty if it is all on one line.
	eol, indent string
}

// ParseJSON reads a file. What its program would not load is an error: a hook in it would never run.
func ParseJSON(text string, dialect Dialect) (*JSON, error) {
	body, marked := strings.CutPrefix(text, byteOrderMark)
	if marked && !dialect.ByteOrderMark {
		return nil, errors.New("the runtime does not load a file that begins with a byte order mark: save it as plain UTF-8")
	}
	doc := &JSON{prefix: text[:len(text)-len(body)], eol: lineBreak(body), indent: "  "}
	if strings.TrimSpace(body) == "" {
		body = "{}" + doc.eol
	}
	if strings.Count(body, "[")+strings.Count(body, "{") > 100_000 { // the parser recurses without a bound
		return nil, errors.New("too many brackets for a settings file")
	}
	var err error
	doc.root, err = hujson.Parse([]byte(body + doc.eol)) // it wants a last comment ended
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	doc.root.AfterExtra = bytes.TrimSuffix(doc.root.AfterExtra, []byte(doc.eol))
	top, isObject := doc.root.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("not a JSON object")
	}
	for value := range doc.root.All() {
		if all := items(value); !dialect.TrailingCommas && len(all) > 0 && all[len(all)-1].value.AfterExtra != nil {
			return nil, fmt.Errorf("line %d: the runtime does not load a file with a comma before a closing bracket", lineAt(body, all[len(all)-1].value.EndOffset))
		}
	}
	if !dialect.Comments && !doc.root.IsStandard() {
		return nil, errors.New("the runtime does not load a file with comments: take them out")
	}
	if len(top.Members) > 0 {
		before := string(top.Members[0].Name.BeforeExtra)
		if at := strings.LastIndexByte(before, '\n'); at < 0 {
			doc.eol, doc.indent = "", ""
		} else {
			doc.indent = before[at+1 : len(before)-len(strings.TrimLeft(before[at+1:], " \t"))]
		}
	}
	return doc, nil
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func (j *JSON) String() string { return j.prefix + string(j.root.Pack()) }

// Tree returns the content as it now stands.
func (j *JSON) Tree() Tree {
	plain := j.root.Clone()
	plain.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(plain.Pack()))
	decoder.UseNumber()
	var tree Tree
	_ = decoder.Decode(&tree) // it has been parsed
	return tree
}

// item is an array's element or an object's member. head is its first token.
type item struct {
	head, value *hujson.Value
}

func items(container *hujson.Value) []item {
	var all []item
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			all = append(all, item{&c.Members[i].Name, &c.Members[i].Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, item{&c.Elements[i], &c.Elements[i]})
		}
	}
	return all
}

// closing returns what stands before a container's closing bracket.
func closing(container *hujson.Value) *hujson.Extra {
	if object, ok := container.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &container.Value.(*hujson.Array).AfterExtra
}

// index returns where a step, a key or a position, leads in a container, or -1. Of equal keys the last counts.
func index(container *hujson.Value, step any) int {
	for i, it := range slices.Backward(items(container)) {
		if it.head == it.value && step == i || it.head != it.value && step == it.head.Value.(hujson.Literal).String() {
			return i
		}
	}
	return -1
}

func (j *JSON) find(path []any) *hujson.Value {
	value := &j.root
	for _, step := range path {
		i := index(value, step)
		if i < 0 {
			return nil
		}
		value = items(value)[i].value
	}
	return value
}

func (j *JSON) margin(depth int) string { return j.eol + strings.Repeat(j.indent, depth) }

// Encode returns plain data as compact JSON, with sorted keys and no escapes for HTML.
func Encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

func (j *JSON) render(value any, depth int) hujson.ValueTrimmed {
	text := Encode(value)
	if j.eol != "" {
		var spread bytes.Buffer
		_ = json.Indent(&spread, text, strings.Repeat(j.indent, depth), j.indent)
		text = bytes.ReplaceAll(spread.Bytes(), []byte("\n"), []byte(j.eol))
	}
	parsed, _ := hujson.Parse(text)
	return parsed.Value
}

// Set puts a value at a path of keys and positions, and makes the objects that lead to it.
// The position -1 adds to the end of an array.
func (j *JSON) Set(value any, path ...any) error {
	if there := j.find(path); there != nil {
		there.Value = j.render(value, len(path))
		return nil
	}
	depth := len(path) - 1
	key, keyed := path[depth].(string)
	parent := j.find(path[:depth])
	if parent == nil || parent.Value.Kind() == 'n' {
		if keyed {
			return j.Set(map[string]any{key: value}, path[:depth]...)
		}
		return j.Set([]any{value}, path[:depth]...)
	}
	added := hujson.Value{Value: j.render(value, depth+1)}
	if object, ok := parent.Value.(*hujson.Object); ok && keyed {
		if j.eol != "" {
			added.BeforeExtra = hujson.Extra(" ")
		}
		object.Members = append(object.Members, hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: added})
	} else if array, ok := parent.Value.(*hujson.Array); ok && !keyed {
		array.Elements = append(array.Elements, added)
	} else {
		return fmt.Errorf("%q is not %s", path[depth-1], map[bool]string{true: "an object", false: "a list"}[keyed])
	}
	// A comment after the last item stays with it.
	all, end := items(parent), closing(parent)
	comments := strings.TrimRight(string(*end), blanks)
	all[len(all)-1].head.BeforeExtra = hujson.Extra(comments + j.margin(depth+1))
	if comments != "" && j.eol == "" {
		all[len(all)-1].head.BeforeExtra = slices.Clone(*end)
	}
	*end = (*end)[len(comments):]
	if len(all) == 1 {
		*end = hujson.Extra(j.margin(depth))
	}
	return nil
}

const blanks = " \t\r\n"

// Delete takes out what is at a path. Comments before and after it stay.
func (j *JSON) Delete(path ...any) {
	parent := j.find(path[:len(path)-1])
	i := index(parent, path[len(path)-1])
	all := items(parent)
	next := closing(parent)
	if i+1 < len(all) {
		next = &all[i+1].head.BeforeExtra
	} else if i > 0 { // anything left here would be written with a comma after it
		all[i].head.BeforeExtra = slices.Concat(all[i-1].value.AfterExtra, all[i].head.BeforeExtra)
		all[i-1].value.AfterExtra = nil
	}
	comments := all[i].head.BeforeExtra
	if trimmed := bytes.TrimRight(comments, blanks); len(trimmed) == 0 || bytes.HasPrefix(*next, []byte(cmp.Or(j.eol, "\n"))) {
		comments = trimmed
	}
	*next = slices.Concat(comments, *next)
	if len(all) == 1 && len(bytes.Trim(*next, blanks)) == 0 {
		*next = nil
	}
	switch c := parent.Value.(type) {
	case *hujson.Object:
		c.Members = slices.Delete(c.Members, i, i+1)
	case *hujson.Array:
		c.Elements = slices.Delete(c.Elements, i, i+1)
	}
}

// Empty reports whether there is an object or array at a path with nothing in it, not even a comment.
func (j *JSON) Empty(path ...any) bool {
	value := j.find(path)
	return value != nil && strings.ContainsRune("{[", rune(value.Value.Kind())) && len(items(value)) == 0 && closing(value).IsStandard()
}
