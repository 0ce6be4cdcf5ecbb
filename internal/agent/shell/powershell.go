package shell

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// cmdlets gives the POSIX program that does to files what a cmdlet or its alias does.
var cmdlets = map[string]string{
	"set-location": "cd", "sl": "cd", "chdir": "cd", "push-location": "pushd", "pop-location": "popd",
	"remove-item": "rm", "ri": "rm", "rm": "rm", "del": "rm", "erase": "rm", "rd": "rm",
	"move-item": "mv", "mi": "mv", "move": "mv", "rename-item": "mv", "rni": "mv", "ren": "mv",
	"copy-item": "cp", "cpi": "cp", "copy": "cp", "clear-content": "truncate", "clc": "truncate",
	"set-content": "tee", "out-file": "tee", "add-content": "tee -a", "ac": "tee -a",
	"write-output": "echo", "invoke-expression": "pwsh -c", "iex": "pwsh -c",
}

// powerShellToken matches white space, a comment, an operator, or a word with its quotes.
var powerShellToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:[ \t\r,]|` + "`" + `\r?\n)+|<#(?s:.*?)#>|#.*|&&|\|\||[0-9*]?>(?:>|&[12])?|[;\n|&(){}]|(?:` + powerShellPiece + `)+`)
})

// A piece of a word is a here-string, a quoted string, a variable, an escape, or any other character.
const powerShellPiece = `@'\r?\n(?s:.*?)\n'@|@"\r?\n(?s:.*?)\n"@|'(?:[^']|'')*'|"(?:[^"` + "`]|`" + `(?s:.)|"")*"|` +
	powerShellVariable + "|`." + `|[\w.-]+|[^\s;|&(){}>,` + "`]"

const powerShellVariable = `\$\([^()]*\)|\$\{[^}]*\}|\$[\w:]+`

var (
	wordPiece      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(powerShellPiece) })
	expandingPiece = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(powerShellVariable + "|`(?s:.)|\"\"|[^$`\"]+|.") })
)

func isCommandOption(word Word) bool {
	return len(word.Text) > 1 && strings.HasPrefix("-command", strings.ToLower(word.Text))
}

// FromPowerShell returns a POSIX line that runs the commands which a PowerShell line spells out.
// Blocks only part commands: every branch counts as taken.
func FromPowerShell(line string) string {
	var out strings.Builder
	var words []string
	var outer [][]string // the commands that an open bracket has interrupted
	operator := ""
	end := func(next string) {
		if len(words) > 0 {
			out.WriteString(operator + posixCommand(words))
			words, operator = nil, next
		}
	}
	for _, token := range powerShellToken().FindAllString(line, -1) {
		switch {
		case strings.ContainsAny(token[:1], " \t\r,#") || strings.HasPrefix(token, "<#") || strings.TrimSpace(token) == "`" || token == "&":
		case token == "(":
			outer, words = append(outer, words), nil
		case token == ")" && len(outer) > 0:
			end("; ")
			words, outer = append(outer[len(outer)-1], "$"+unsetVariable), outer[:len(outer)-1]
		case token == "|" || token == "||":
			end(" " + token + " ")
		case listed("; && ) { }", token) || token == "\n":
			end("; ")
		default:
			words = append(words, token)
		}
	}
	end("")
	return out.String()
}

func posixCommand(words []string) string {
	name, value, attached := strings.Cut(words[0], "=")
	if name == "" || name[0] != '$' || !attached && (len(words) == 1 || words[1][0] != '=') {
		return posixCall(words)
	}
	rest := words[1:]
	if !attached {
		value, rest = words[1][1:], words[2:]
	}
	if value != "" {
		rest = append([]string{value}, rest...)
	}
	target, exported := posixVariable(name)
	if exported {
		target = "export " + target
	}
	if len(rest) == 1 && (isText(rest[0]) || strings.Trim(rest[0], "0123456789") == "") {
		return target + "=" + posixWord(rest[0])
	}
	return target + `="$( ` + posixCall(rest) + `)"`
}

func isText(word string) bool { return strings.ContainsAny(word[:1], `'"@$`) }

func posixCall(words []string) string {
	words, redirects := withoutRedirects(words)
	if len(words) == 0 {
		return ":" + redirects
	}
	if len(words) == 1 && isText(words[0]) { // a string on its own is printed
		return "echo " + posixWord(words[0]) + redirects
	}
	program, isCmdlet := cmdlets[strings.ToLower(words[0])]
	if !isCmdlet {
		program = "command " + posixWord(strings.ReplaceAll(words[0], ".exe", ""))
	}
	takesPaths := isCmdlet && program != "echo" && program != "pwsh -c"
	args := ""
	for i, word := range words[1:] {
		previous := strings.ToLower(words[i])
		switch {
		case !takesPaths:
			args += " " + posixWord(word)
		case strings.EqualFold(word, "-WhatIf"):
			return ":"
		case strings.EqualFold(word, "-Append"):
			program += " -a"
		case word[0] == '-', listed("-encoding -erroraction -ea -filter -include -exclude", previous):
		case strings.HasPrefix(program, "tee") && (previous == "-value" || args != ""):
			redirects += " <<<" + posixWord(word)
		default:
			args += " " + posixPath(word)
		}
	}
	return program + args + redirects
}

func withoutRedirects(words []string) (rest []string, redirects string) {
	for i := 0; i < len(words); i++ {
		switch operator := strings.TrimPrefix(words[i], "*"); {
		case !strings.HasPrefix(strings.TrimLeft(operator, "0123456789"), ">"):
			rest = append(rest, words[i])
		case !strings.Contains(operator, "&") && i+1 < len(words):
			i++
			redirects += " " + operator + " " + posixPath(words[i])
		}
	}
	return rest, redirects
}

func posixPath(word string) string { return posixWord(strings.ReplaceAll(word, `\`, "/")) }

// posixVariable returns the name in $NAME, ${NAME} or $env:NAME, and whether it is the last kind.
func posixVariable(source string) (name string, exported bool) {
	name = strings.Trim(source, "${}")
	exported = strings.HasPrefix(strings.ToLower(name), "env:")
	if exported {
		name = name[len("env:"):]
	}
	if !syntax.ValidName(name) {
		return unsetVariable, false
	}
	return name, exported
}

func posixWord(word string) string {
	var out strings.Builder
	for _, piece := range wordPiece().FindAllString(word, -1) {
		text := piece
		if len(piece) > 4 && piece[0] == '@' {
			text = piece[1:2] + strings.Trim(piece[2:len(piece)-2], "\r\n") + piece[1:2]
		}
		switch {
		case text == "*" || text == "?" || text == "~" || text == "/":
			out.WriteString(text)
		case len(text) > 1 && text[0] == '\'':
			out.WriteString(literal(strings.ReplaceAll(text[1:len(text)-1], "''", "'")))
		case len(text) > 1 && text[0] == '"':
			out.WriteString("''" + expanding(text[1:len(text)-1]))
		default:
			out.WriteString(expanding(text))
		}
	}
	return cmp.Or(out.String(), "''")
}

func expanding(text string) string {
	var out strings.Builder
	for _, piece := range expandingPiece().FindAllString(text, -1) {
		switch {
		case len(piece) > 1 && piece[0] == '$':
			name, _ := posixVariable(piece)
			out.WriteString(`"${` + name + `}"`)
		case piece == "`n":
			out.WriteString("'\n'")
		case len(piece) > 1 && (piece[0] == '`' || piece[0] == '"'):
			out.WriteString(literal(piece[1:]))
		default:
			out.WriteString(literal(piece))
		}
	}
	return out.String()
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
