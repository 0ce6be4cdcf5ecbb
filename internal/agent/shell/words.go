package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func texts(words []Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = word.Text
	}
	return all
}

// Paths returns the files that a glob matches from dir, or else the word itself.
func (w Word) Paths(dir string) []string {
	if pattern := join(dir, w.Text); w.Glob && Known(pattern) {
		// To a shell without globstar, ** is *. It also spares a walk of the whole tree.
		pattern = strings.NewReplacer("**", "*", "{", `\{`, "}", `\}`).Replace(pattern)
		if matches, _ := doublestar.FilepathGlob(pattern, doublestar.WithNoHidden()); len(matches) > 0 {
			return matches
		}
	}
	return []string{w.Text}
}

// fields gathers the words that one word of the source expands to.
type fields struct {
	done    []Word
	current strings.Builder
	glob    bool
	started bool
}

func (f *fields) add(s string) {
	f.current.WriteString(s)
	f.started = true
}

func (f *fields) end() {
	if f.started {
		f.done = append(f.done, Word{f.current.String(), f.glob})
	}
	f.current.Reset()
	f.started, f.glob = false, false
}

// split adds an unquoted expansion, in which white space parts words.
func (f *fields) split(s string) {
	for s != "" {
		end := strings.IndexAny(s, " \t\n")
		if end < 0 {
			end = len(s)
		}
		if end > 0 {
			f.add(s[:end])
			f.glob = f.glob || strings.ContainsAny(s[:end], "*?[")
		}
		s = s[end:]
		if s != "" {
			f.end()
			s = s[1:]
		}
	}
}

func (w *walker) words(source []*syntax.Word) []Word {
	var f fields
	for _, word := range source {
		for _, parts := range w.braces(*word) {
			w.expand(&f, parts, true)
			f.end()
		}
	}
	return f.done
}

// braces returns the words that {a,b} and {1..3} make of one. The word is a copy, since it is changed.
func (w *walker) braces(word syntax.Word) [][]syntax.WordPart {
	whole := [][]syntax.WordPart{word.Parts}
	size := sizeOf(&word)
	if !syntax.SplitBraces(&word) {
		return whole
	}
	const maxWords = 256
	var all [][]syntax.WordPart
	for each, err := range expand.BracesSeq(nil, &word) {
		if err != nil || len(all) == maxWords || len(all) > 1 && !w.afford(size) {
			return append(all, []syntax.WordPart{&syntax.Lit{Value: Unknown}})
		}
		all = append(all, each.Parts)
	}
	return all
}

// text expands a word that the shell does not split.
func (w *walker) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var f fields
	w.expand(&f, word.Parts, false)
	f.end()
	return strings.Join(texts(f.done), " ")
}

func (w *walker) expand(f *fields, parts []syntax.WordPart, splits bool) {
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			value := p.Value
			if i == 0 && (value == "~" || strings.HasPrefix(value, "~/")) {
				f.add(w.vars.get("HOME"))
				value = value[1:]
			}
			if value != "" { // the empty word of {,x} vanishes
				f.add(unescape(value, ""))
			}
			f.glob = f.glob || strings.ContainsAny(value, "*?[")
		case *syntax.SglQuoted:
			if p.Dollar {
				f.add(interpret(p.Value))
			} else {
				f.add(p.Value)
			}
		case *syntax.DblQuoted:
			w.quoted(f, p.Parts, "$`\"\\\n")
		default:
			value := w.value(part)
			if splits {
				f.split(value)
			} else {
				f.add(value)
			}
		}
	}
}

func (w *walker) quoted(f *fields, parts []syntax.WordPart, escapable string) {
	f.started = f.started || len(parts) == 0
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			f.add(unescape(lit.Value, escapable))
		} else if plainParameter(part) == "@" {
			for i, word := range w.vars.positional {
				if i > 0 {
					f.end()
				}
				f.add(word.Text)
			}
		} else {
			f.add(w.value(part))
		}
	}
}

func (w *walker) heredoc(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) { // quoted: nothing expands
		return redirect.Hdoc.Lit()
	}
	var f fields
	w.quoted(&f, redirect.Hdoc.Parts, "$`\\\n")
	return f.current.String()
}

// plainParameter returns the name in $NAME or ${NAME}, or "" for anything else.
func plainParameter(part syntax.WordPart) string {
	p, ok := part.(*syntax.ParamExp)
	if !ok || p.Param == nil || int(p.End().Offset()-p.Pos().Offset()) > len("${}")+len(p.Param.Value) {
		return ""
	}
	return p.Param.Value
}

// value returns what an expansion yields, and walks the commands in it.
func (w *walker) value(part syntax.WordPart) string {
	name := plainParameter(part)
	if substitution, ok := part.(*syntax.CmdSubst); ok {
		return strings.TrimRight(w.subshell(func() string {
			return w.captured(true, func() string { return w.list(substitution.Stmts, Unknown) })
		}), "\n")
	}
	switch n, err := strconv.Atoi(name); {
	case name == "":
		w.within(part)
	case name == "@" || name == "*":
		return strings.Join(texts(w.vars.positional), " ")
	case err != nil:
		return w.vars.get(name)
	case 1 <= n && n <= len(w.vars.positional):
		return w.vars.positional[n-1].Text
	}
	return Unknown
}

// unescape drops the backslash before one of the characters, or before any if none are named.
func unescape(s, characters string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var out []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (characters == "" || strings.IndexByte(characters, s[i+1]) >= 0) {
			i++
			if s[i] == '\n' {
				continue
			}
		}
		out = append(out, s[i])
	}
	return string(out)
}

// interpret reads the backslash sequences of $'...', printf and echo -e.
func interpret(s string) string {
	var out []byte
	for s != "" {
		r, multibyte, rest, err := strconv.UnquoteChar(s, 0)
		switch {
		case s[0] != '\\' || len(s) == 1:
			out, s = append(out, s[0]), s[1:]
		case s[1] == '\'' || s[1] == '"':
			out, s = append(out, s[1]), s[2:]
		case err != nil:
			out, s = append(out, Unknown...), s[2:]
		case multibyte:
			out, s = append(out, string(r)...), rest
		default:
			out, s = append(out, byte(r)), rest
		}
	}
	return string(out)
}

// printed returns the output of the commands that lines use to spell out a text.
func printed(c Command) (string, bool) {
	args := c.Args()[1:]
	switch name := c.Name(); {
	case name == ":" || name == "true":
		return "", true
	case name == "pwd":
		return c.Dir + "\n", true
	case name == "cat" && (len(args) == 0 || slices.Equal(args, []string{"-"})):
		return c.Stdin, true
	case name == "echo":
		options := ""
		for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
			options, args = options+args[0], args[1:]
		}
		line := strings.Join(args, " ")
		if strings.Contains(options, "e") {
			line = interpret(line)
		}
		if strings.Contains(options, "n") {
			return line, true
		}
		return line + "\n", true
	case name == "printf" && len(args) > 0:
		return printf(args[0], args[1:]), true
	}
	return "", false
}

func printf(format string, args []string) string {
	pieces := strings.Split(format, "%s")
	if strings.Count(format, "%") != len(pieces)-1 || len(format)*len(args) > 16*maxValue {
		return Unknown
	}
	var out strings.Builder
	for {
		for i, piece := range pieces {
			if i > 0 && len(args) > 0 {
				out.WriteString(args[0])
				args = args[1:]
			}
			out.WriteString(interpret(piece))
		}
		if len(args) == 0 || len(pieces) == 1 {
			return out.String()
		}
	}
}
