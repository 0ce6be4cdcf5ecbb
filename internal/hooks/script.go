package hooks

import (
	"path/filepath"
	"slices"
	"strings"
)

// Statements that end a script with success, and the first words of those that check nothing.
var (
	successes = []string{"exit", "exit 0", "return", "return 0", "exec true", "exit(0)", "exit()", "sys.exit(0)", "sys.exit()", "process.exit(0)", "process.exit()"}
	harmless  = []string{"", ":", "true", "/bin/true", "/usr/bin/true", "echo", "printf", "set", "import"}
)

// Idle reports whether a script succeeds before it does anything that could fail.
func Idle(script string) bool {
	script = strings.TrimPrefix(script, "\ufeff")
	if first, _, _ := strings.Cut(script, "\n"); strings.HasPrefix(first, "#!") {
		if words := strings.Fields(first[2:]); len(words) > 0 && filepath.Base(words[len(words)-1]) == "true" {
			return true
		}
	}
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasSuffix(line, `/_/husky.sh"`) {
			continue
		}
		line, _, _ = strings.Cut(line, " #")
		for statement := range strings.SplitSeq(strings.ReplaceAll(line, "&&", ";"), ";") {
			statement = strings.Join(strings.Fields(strings.ReplaceAll(statement, ">&2", "")), " ")
			command, rest, _ := strings.Cut(statement, " ")
			switch {
			case slices.Contains(successes, statement):
				return true
			case command == "import" && rest != "sys", !slices.Contains(harmless, command), strings.ContainsAny(rest, "<>|`(\\"),
				strings.Count(rest, "'")%2+strings.Count(rest, `"`)%2 > 0: // the statement goes on inside quotes
				return false
			}
		}
	}
	return true
}

// CanEndHook reports whether a settings file or a sourced script holds a way to turn hooks off.
func CanEndHook(content string) bool {
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|{},:=\"'", r) })
		for i, word := range words {
			next := strings.Join(words[i+1:min(i+2, len(words))], "")
			switch {
			case word == "exit" && (next == "" || next == "0"), word == "skip" && next != "false", word == "enabled" && next == "false",
				slices.Contains([]string{"exclude_tags", "skip_steps", "skip_hooks"}, word), turnsOff(word, next):
				return true
			}
		}
	}
	return false
}

func turnsOff(name, value string) bool {
	for _, manager := range Managers {
		v, reads := manager.variable(name)
		if reads && v.When != WhereDeclared && (v.When != OneOfOff || slices.Contains(v.Off, value)) {
			return true
		}
	}
	return false
}
