package shell

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// DefaultPath is where programs are looked for when PATH is cleared or set aside.
const DefaultPath = "/usr/bin:/bin"

// wrapper is a program that runs the rest of its command line.
type wrapper struct {
	names    string
	valued   string // its options that take the next word
	operands int    // how many operands of its own come first
	script   string // its options whose value is a shell line
	chdir    string // its options whose value is a working folder
}

var wrappers = []wrapper{
	{names: "builtin command nohup setsid chronic unbuffer busybox caffeinate"},
	{names: "exec", valued: "-a"},
	{names: "env", valued: "-u --unset", script: "-S --split-string", chdir: "-C --chdir"},
	{names: "sudo doas", valued: "-u -g -h -p -r -t -C -T -U --user --group --host --prompt", chdir: "-D --chdir"},
	{names: "su runuser", valued: "-s -u -g --shell --user", operands: 1, script: "-c --command"},
	{names: "timeout gtimeout", valued: "-k -s --kill-after --signal", operands: 1},
	{names: "nice ionice", valued: "-n -c --adjustment --class"},
	{names: "stdbuf", valued: "-i -o -e"},
	{names: "time", valued: "-f -o --format --output"},
	{names: "flock", valued: "-w -E --timeout", operands: 1, script: "-c --command"},
	{names: "script", operands: 1, script: "-c -qc -qec --command"},
	{names: "xargs", valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"},
	{names: "npx bunx pnpx uvx", valued: "-p --package --from", script: "-c --call"},
}

// runners are wrappers of two words.
var runners = []string{"npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "uv run", "pipx run", "poetry run", "bundle exec", "gitlatch run"}

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}

func listed(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// run follows a simple command through builtins, wrappers and shells to the program that it starts.
func (w *walker) run(words []Word, stdin string) string {
	if len(words) == 0 {
		return Unknown
	}
	command := Command{Words: words, Dir: w.dir(), Stdin: stdin, vars: w.vars}
	name := command.Name()
	if w.builtin(name, words[1:]) {
		return ""
	}
	if name == "eval" {
		return w.script(strings.Join(texts(words[1:]), " "), stdin)
	}
	if slices.Contains(shells, name) {
		return w.subshell(func() string { return w.shell(command) })
	}
	if i := slices.IndexFunc(wrappers, func(wr wrapper) bool { return listed(wr.names, name) }); i >= 0 {
		if name != "command" && name != "builtin" || len(words) > 1 && words[1].Text == "-p" {
			defer w.vars.restore(w.vars.mark())
		}
		return w.unwrap(wrappers[i], name, words[1:], stdin)
	}
	if len(words) > 2 && slices.Contains(runners, name+" "+words[1].Text) {
		return w.unwrap(wrapper{}, name, words[2:], stdin)
	}
	if output, ok := printed(command); ok {
		return output
	}
	switch name {
	case "find":
		w.findExec(words)
	case "mktemp": // any name that no other file has lets a visitor follow what is written there
		w.temporary++
		return fmt.Sprintf("/tmp/mktemp-%d\n", w.temporary)
	case "pwsh", "powershell":
		if i := slices.IndexFunc(words, isCommandOption); i > 0 {
			line := FromPowerShell(strings.Join(texts(words[i+1:]), " "))
			return w.subshell(func() string { return w.script(line, stdin) })
		}
	}
	return w.visitor.Command(command, w.capturing)
}

// builtin applies the commands that change the shell's own state.
func (w *walker) builtin(name string, args []Word) bool {
	if !listed("cd pushd popd unset read", name) {
		return false
	}
	operands := slices.DeleteFunc(texts(args), func(arg string) bool { return len(arg) > 1 && arg[0] == '-' })
	switch {
	case name == "unset":
		for _, variable := range operands {
			w.vars.unset(variable)
		}
	case name == "read":
		for _, variable := range operands {
			w.vars.set(variable, Unknown, false)
		}
	case name == "cd" && len(operands) == 0:
		w.chdir(w.vars.get("HOME"))
	case name == "cd" && operands[0] == "-":
		w.chdir(w.vars.get("OLDPWD"))
	case name == "popd" || len(operands) == 0:
		w.chdir(Unknown)
	default:
		w.chdir(operands[0])
	}
	return true
}

func (w *walker) unwrap(wr wrapper, name string, words []Word, stdin string) string {
	replace := ""
	for operands := wr.operands; len(words) > 0; words = words[1:] {
		word := words[0].Text
		option, value, attached := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "-") {
			if attached && listed("env sudo", name) {
				w.vars.set(option, value, true)
				continue
			}
			if operands == 0 {
				break
			}
			operands--
			continue
		}
		if !strings.HasPrefix(word, "--") && len(word) > 2 && !listed(wr.script, word) {
			option, value, attached = word[:2], word[2:], true
		}
		if !attached && len(words) > 1 && listed(wr.valued+" "+wr.script+" "+wr.chdir, option) {
			words = words[1:]
			value = words[0].Text
		}
		switch {
		case listed(wr.script, option):
			return w.script(value, stdin)
		case listed(wr.chdir, option):
			w.chdir(value)
		case name == "command" && strings.ContainsAny(word, "vV"), name == "sudo" && listed("-l --list", word):
			return Unknown // it only looks the program up
		case name == "command" && word == "-p":
			w.vars.set("PATH", DefaultPath, true)
		case name == "env" && listed("-u --unset", option):
			w.vars.unset(value)
		case name == "env" && listed("- -i --ignore-environment", option):
			w.vars.clearEnv()
		case name == "xargs" && option == "-I":
			replace = value
		}
	}
	if name == "xargs" {
		return w.run(xargs(words, replace, stdin), Unknown)
	}
	return w.run(words, stdin)
}

func xargs(words []Word, replace, stdin string) []Word {
	if len(words) == 0 {
		return nil
	}
	if strings.ContainsAny(stdin, `'"\`) || len(stdin) > maxValue || replace != "" && strings.Count(stdin, "\n") > 1 {
		stdin = Unknown
	}
	if replace != "" {
		return replaced(words, replace, strings.TrimSpace(stdin))
	}
	words = slices.Clone(words)
	for item := range strings.FieldsSeq(stdin) {
		words = append(words, Word{Text: item})
	}
	return words
}

func replaced(words []Word, old, value string) []Word {
	words = slices.Clone(words)
	for i := range words {
		if strings.Count(words[i].Text, old)*len(value) > maxValue {
			value = Unknown
		}
		words[i].Text = strings.ReplaceAll(words[i].Text, old, value)
	}
	return words
}

// shell walks the script of sh -c, or the one on a shell's standard input. A file stays unseen.
func (w *walker) shell(c Command) string {
	words, letters := c.Words[1:], ""
	for len(words) > 0 && words[0].Text != "" && strings.ContainsAny(words[0].Text[:1], "-+") {
		option := words[0].Text
		words = words[1:]
		if strings.HasPrefix(option, "--") {
			continue
		}
		if len(words) > 0 && strings.HasSuffix(strings.ToLower(option), "o") {
			if words[0].Text == "noexec" {
				option += "n"
			}
			words = words[1:]
		}
		if option[0] == '-' {
			letters += option
		}
	}
	defer w.vars.setPositional(w.vars.setPositional(words[min(2, len(words)):]))
	switch {
	case strings.Contains(letters, "n"): // it only checks the syntax
		return ""
	case strings.Contains(letters, "c") && len(words) > 0:
		return w.script(words[0].Text, c.Stdin)
	case len(words) == 0:
		return w.script(c.Stdin, Unknown)
	}
	return w.visitor.Command(c, false)
}

// findExec runs find's -delete and -exec on what it finds directly in its first folder.
func (w *walker) findExec(words []Word) {
	args := texts(words)
	tests := args
	if i := slices.Index(args, "-prune"); i >= 0 && i+1 < len(args) && args[i+1] == "-o" { // what comes before is left out
		tests = args[i+2:]
	}
	valueOf := func(option, otherwise string) string {
		if i := slices.Index(tests, option); i >= 0 && i+1 < len(tests) {
			return tests[i+1]
		}
		return otherwise
	}
	found := valueOf("-name", "*")
	folder := "."
	if len(args) > 1 && !strings.HasPrefix(args[1], "-") {
		folder = cmp.Or(args[1], folder)
	}
	// Past other tests, what it finds is not known.
	if !listed("0 1", valueOf("-mindepth", "0")) || slices.ContainsFunc(tests, func(arg string) bool {
		return listed("-path -regex -iname -mtime -mmin -newer -empty -size -not !", arg)
	}) {
		found = Unknown
	}
	match := Word{Text: folder + string(filepath.Separator) + found, Glob: true}
	if slices.Contains(args, "-delete") {
		w.run([]Word{{Text: "rm"}, match}, Unknown)
	}
	if i := slices.Index(args, "-exec"); i >= 0 {
		command := slices.Clone(words[i+1:])
		if end := slices.IndexFunc(command, func(word Word) bool { return word.Text == ";" || word.Text == "+" }); end > 0 {
			if at := slices.Index(texts(command), "{}"); at >= 0 {
				command[at] = match
			}
			w.run(command[:end], Unknown)
		}
	}
}
