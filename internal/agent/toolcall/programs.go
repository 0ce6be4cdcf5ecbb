package toolcall

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/agent/shell"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/guard"
)

// Options of the file programs below that take the next word.
var valuedOptions = map[string]string{
	"cp": "-t -S", "mv": "-t -S", "ln": "-t -S", "install": "-t -m -o -g", "truncate": "-s -r",
	"sed": "-e -f", "perl": "-e", "touch": "-d -t -r", "shred": "-n -s",
}

// program turns what a command does to files into changes.
func (j *judge) program(c shell.Command) {
	name, args := c.Name(), c.Args()
	j.running = args
	each := func(words []shell.Word, template fileChange) {
		for _, word := range words {
			template.swept = word.Glob && !strings.Contains(filepath.Base(word.Text), "gitlatch") && !strings.Contains(word.Text, "/gitlatch/")
			for _, template.path = range paths(c, []shell.Word{word}) {
				j.change(template)
			}
		}
	}
	options, operands := sortArgs(c)
	switch name {
	case "rm", "unlink", "shred", "rmdir", "trash":
		each(operands, fileChange{kind: removed})
	case "chmod":
		mode, targets := chmodMode(c, operands)
		if dropsExecute(mode) {
			each(targets, fileChange{kind: disabled})
		} else {
			each(targets, fileChange{kind: touched})
		}
	case "chown", "chgrp", "chattr", "touch":
		each(operands, fileChange{kind: touched})
	case "truncate":
		each(operands, fileChange{kind: written})
	case "tee", "sponge":
		each(operands, fileChange{kind: written, content: c.Stdin, appends: options["-a"] != "" || options["--append"] != ""})
	case "dd":
		for _, arg := range args {
			if path, ok := strings.CutPrefix(arg, "of="); ok {
				each([]shell.Word{{Text: path}}, fileChange{kind: written, content: shell.Unknown})
			}
		}
	case "sed", "perl":
		if slices.ContainsFunc(args, editsInPlace) {
			each(operands, fileChange{kind: scripted, content: strings.Join(args[1:], "\n")})
		}
	case "cp", "install", "ln", "mv", "rsync":
		j.copies(c, options["-t"], operands)
	case "gh", "glab", "curl":
		j.apiCall(c)
	case "gitlatch":
		j.ownCommand(args)
	default:
		j.manager(c)
	}
}

func editsInPlace(arg string) bool {
	return strings.HasPrefix(arg, "--in-place") || strings.HasPrefix(arg, "-") && strings.HasPrefix(strings.TrimLeft(arg[1:], "0Enprsuz"), "i")
}

// sortArgs returns a command's options, each with its value or itself, and its operands.
func sortArgs(c shell.Command) (options map[string]string, operands []shell.Word) {
	options = map[string]string{}
	for i := 1; i < len(c.Words); i++ {
		switch word := c.Words[i].Text; {
		case word == "--":
			return options, append(operands, c.Words[i+1:]...)
		case slices.Contains(strings.Fields(valuedOptions[c.Name()]), word) && i+1 < len(c.Words):
			i++
			options[word] = c.Words[i].Text
		case len(word) > 1 && word[0] == '-':
			options[word] = word
		default:
			operands = append(operands, c.Words[i])
		}
	}
	return options, operands
}

func paths(c shell.Command, words []shell.Word) []string {
	var all []string
	for _, word := range words {
		for _, path := range word.Paths(c.Dir) {
			if shell.Known(path) && (filepath.IsAbs(path) || shell.Known(c.Dir)) {
				all = append(all, files.Resolve(c.Dir, path))
			}
		}
	}
	return all
}

// chmodMode allows for a mode that looks like an option, as -x does.
func chmodMode(c shell.Command, operands []shell.Word) (string, []shell.Word) {
	for _, arg := range c.Args()[1:] {
		if len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "rwxX") == "" {
			return arg, operands
		}
	}
	if len(operands) == 0 {
		return "", nil
	}
	return operands[0].Text, operands[1:]
}

func dropsExecute(mode string) bool {
	if mode != "" && strings.Trim(mode, "01234567") == "" {
		return len(mode) < 3 || (mode[len(mode)-3]-'0')%2 == 0
	}
	drops := false
	for clause := range strings.SplitSeq(mode, ",") {
		at := strings.IndexAny(clause, "+-=")
		if at < 0 || at > 0 && !strings.ContainsAny(clause[:at], "ua") {
			continue
		}
		names := strings.ContainsAny(clause[at:], "xX")
		if names || clause[at] == '=' {
			drops = names == (clause[at] == '-')
		}
	}
	return drops
}

func (j *judge) copies(c shell.Command, folder string, operands []shell.Word) {
	if folder != "" {
		operands = append(operands, shell.Word{Text: folder})
	}
	if len(operands) < 2 {
		return
	}
	sources := paths(c, operands[:len(operands)-1])
	if c.Name() == "mv" {
		for _, source := range sources {
			j.change(fileChange{kind: removed, path: source})
		}
	}
	if len(sources) == 0 {
		sources = []string{shell.Unknown}
	}
	for _, target := range paths(c, operands[len(operands)-1:]) {
		info, err := os.Stat(target)
		for _, source := range sources {
			write := fileChange{kind: written, path: target, source: source}
			if err == nil && info.IsDir() {
				write.path = filepath.Join(target, filepath.Base(source))
			}
			j.change(write)
		}
	}
}

// ownCommand refuses the gitlatch commands that are a person's.
func (j *judge) ownCommand(args []string) {
	own := args[1:]
	if end := slices.Index(own, "--"); end >= 0 {
		own = own[:end]
	}
	has := func(flag string) bool { return slices.Contains(own, "--"+flag) || slices.Contains(own, "-"+flag) }
	if len(own) == 0 || has("help") || has("h") || has("dry-run") {
		return
	}
	if own[0] == "allow" || own[0] == "unpin" || own[0] == "latch" && has("reset") || own[0] == "setup" && has("remove") {
		j.tamper(guard.Finding{
			What:  "this gitlatch command is for a person to run",
			Why:   "It loosens a guard.",
			Do:    "Do what the earlier refusal suggested.",
			Stuck: "If that cannot work",
		}, args, "")
	}
}

// manager notices a hook manager being uninstalled, or installed again later on the line.
func (j *judge) manager(c shell.Command) {
	args := c.Args()
	if len(args) > 2 && (args[1] == "-m" || c.Name() == "go" && args[1] == "tool") {
		args = args[2:]
	} else if len(args) > 1 && slices.Contains([]string{"pnpm", "yarn", "bun", "dotnet"}, c.Name()) {
		args = args[1:]
	}
	program, rest := strings.ReplaceAll(filepath.Base(args[0]), "_", "-"), strings.Join(args[1:], " ")+" "
	for _, manager := range hooks.Managers {
		switch {
		case program != manager.Name && program != manager.Program || !shell.Known(c.Dir):
		case manager.Uninstall != "" && strings.HasPrefix(rest, manager.Uninstall+" "):
			if here := j.repoAt(c.Dir); here != nil && slices.ContainsFunc(here.Configured().Gates, manager.Wrote) {
				j.disarms(program+" "+manager.Uninstall+" would remove this repository's hooks", manager.Name)
			}
		case strings.Contains(rest, "install ") || strings.Contains(manager.Install+" ", strings.TrimSpace(program+" "+rest)+" ") && !strings.Contains(manager.Install, "install"):
			j.tampers = slices.DeleteFunc(j.tampers, func(t tamper) bool { return t.manager == manager.Name })
		}
	}
}
