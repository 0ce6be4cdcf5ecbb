package gitfiles

import (
	"os"
	"strings"
)

// Entry is one line of git's config.
type Entry struct {
	Scope string
	Key   string // canonical
	Value string
	Bare  bool // written without "=", which means true
}

// ReadConfig returns the entries of one file, which need not exist. It follows no include.
func ReadConfig(scope, path string) ([]Entry, error) {
	data, err := readFile(path, 0)
	if missing(err) || path == os.DevNull {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseConfig(scope, string(data))
}

const keyChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

func parseConfig(scope, text string) (entries []Entry, err error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n") + "\n"
	if strings.ContainsAny(text, "\x00\r") {
		return nil, errUnusual
	}
	for section := ""; err == nil; {
		switch text = strings.TrimLeft(text, " \t\n"); {
		case text == "":
			return entries, nil
		case text[0] == '#' || text[0] == ';':
			_, text, _ = strings.Cut(text, "\n")
		case text[0] == '[':
			section, text, err = cutSection(text[1:])
		default:
			entry := Entry{Scope: scope}
			name, rest := cutName(text, keyChars)
			if section == "" || name == "" || name[0] < 'a' {
				return nil, errUnusual
			}
			entry.Key, text = section+"."+name, strings.TrimLeft(rest, " \t")
			if entry.Bare = text[0] == '\n'; text[0] == '=' {
				entry.Value, text, err = cutValue(text[1:])
			} else if !entry.Bare {
				err = errUnusual
			}
			entries = append(entries, entry)
		}
	}
	return nil, err
}

func cutName(text, chars string) (name, rest string) {
	rest = strings.TrimLeft(text, chars)
	return strings.ToLower(text[:len(text)-len(rest)]), rest
}

// cutSection reads `name]` or `name "subsection"]`.
func cutSection(text string) (section, rest string, err error) {
	section, rest = cutName(text, keyChars+".")
	if quoted, ok := strings.CutPrefix(rest, ` "`); ok && section != "" {
		var subsection string
		if subsection, rest, _ = strings.Cut(quoted, `"`); strings.ContainsAny(subsection, "\\\n") {
			return "", "", errUnusual
		}
		section += "." + subsection
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if !closed || section == "" {
		return "", "", errUnusual
	}
	return section, rest, nil
}

var escapes = [256]string{'n': "\n", 't': "\t", 'b': "\b", '\\': `\`, '"': `"`}

func cutValue(text string) (value, rest string, err error) {
	var read strings.Builder
	blanks, quoted := "", false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case !quoted && (c == '\n' || c == '#' || c == ';'):
			return read.String(), text[i:], nil
		case !quoted && (c == ' ' || c == '\t'):
			if read.Len() > 0 {
				blanks = text[i-len(blanks) : i+1]
			}
			continue
		case c == '\n' || strings.Contains(blanks, "\t"): // git before 2.45 turns such a tab into a space
			return "", "", errUnusual
		}
		read.WriteString(blanks)
		switch blanks = ""; text[i] {
		case '"':
			quoted = !quoted
		case '\\':
			if i++; escapes[text[i]] == "" && text[i] != '\n' {
				return "", "", errUnusual
			}
			read.WriteString(escapes[text[i]])
		default:
			read.WriteByte(text[i])
		}
	}
	return "", "", errUnusual
}
