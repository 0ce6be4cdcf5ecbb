// Package argv reads git's command line and environment as git reads them, and writes them
// back with one part taken out. It knows no policy and starts no process.
package argv

import (
	"path/filepath"
	"slices"
	"strings"
)

// Invocation is one call of git.
type Invocation struct {
	Args []string // what follows "git", with any alias expanded
	Env  Env

	Command  string // empty if git ends before it runs one
	Verb     string // the second word of commands such as "stash drop"
	Options  []Option
	Operands []string
	// Separator is how many operands stand before "--", or -1 without one.
	Separator int

	// Invalid means that git stops at this command line, with an error or its usage.
	Invalid bool
	// Doubtful means that the reading, Invalid included, depends on git's version.
	// WithUsage settles it.
	Doubtful bool

	globals    []global
	command    int      // Command's index in Args
	optionsEnd int      // the index in Args where options stop being read
	learned    []option // the options of the installed git, if it was asked
}

// global is an option before the subcommand.
type global struct {
	name, value string
	at, words   int
}

// Parse reads a whole argument vector. Started as git-NAME, git runs NAME.
func Parse(args []string, env Env) *Invocation {
	if name, dashed := strings.CutPrefix(filepath.Base(args[0]), "git-"); dashed && isBuiltin(name) {
		return parse(append([]string{name}, args[1:]...), env, nil)
	}
	return parse(args[1:], env, nil)
}

func parse(args []string, env Env, learned []option) *Invocation {
	inv := &Invocation{Args: args, Env: env, Separator: -1, learned: learned}
	if inv.readGlobals() {
		inv.Command = args[inv.command]
		inv.readOptions()
	}
	return inv
}

// readGlobals reports whether a subcommand follows. Global options are matched whole. An
// unknown one is passed over as a flag: a later git may have it, and any other says so itself.
func (inv *Invocation) readGlobals() bool {
	for ; inv.command < len(inv.Args); inv.command++ {
		word := inv.Args[inv.command]
		if !strings.HasPrefix(word, "-") {
			return true
		}
		if has(finalGlobals, word) || strings.HasPrefix(word, "--list-cmds=") {
			return false
		}
		option := global{at: inv.command, words: 1}
		option.name, option.value, _ = strings.Cut(word, "=")
		if has(valueGlobals, word) {
			inv.command++
			if inv.command == len(inv.Args) {
				return false
			}
			option.value, option.words = inv.Args[inv.command], 2
		}
		inv.globals = append(inv.globals, option)
	}
	return false
}

// Globals returns the words before the subcommand, for asking git about the same repository.
func (inv *Invocation) Globals() []string {
	var words []string
	for _, option := range inv.globals {
		if option.name != "--super-prefix" { // only a few commands accept it
			words = append(words, inv.Args[option.at:option.at+option.words]...)
		}
	}
	return words
}

// Rest returns the words after the subcommand.
func (inv *Invocation) Rest() []string {
	return inv.Args[min(inv.command+1, len(inv.Args)):]
}

// HasGlobal reports whether a global option, such as --git-dir, is given.
func (inv *Invocation) HasGlobal(name string) bool {
	return slices.ContainsFunc(inv.globals, func(option global) bool { return option.name == name })
}

// Dir returns where git works when it is started in dir. The result is not cleaned,
// because ".." after a symbolic link is for the system to resolve.
func (inv *Invocation) Dir(dir string) string {
	for _, option := range inv.globals {
		switch {
		case option.name != "-C" || option.value == "":
		case filepath.IsAbs(option.value):
			dir = option.value
		default:
			dir += "/" + option.value
		}
	}
	return dir
}

// Name returns the subcommand with its verb, if it has one.
func (inv *Invocation) Name() string { return strings.TrimSpace(inv.Command + " " + inv.Verb) }

// Is reports whether git runs one of commands. A command may be given with its verb.
func (inv *Invocation) Is(commands ...string) bool {
	return !inv.Invalid && (slices.Contains(commands, inv.Command) || slices.Contains(commands, inv.Name()))
}

// Last returns the occurrence that counts of an option, by its long name without "no-".
func (inv *Invocation) Last(names ...string) (Option, bool) {
	for _, option := range slices.Backward(inv.Options) {
		if slices.Contains(names, option.Name) {
			return option, true
		}
	}
	return Option{}, false
}

// On reports whether any of the options ends up on.
func (inv *Invocation) On(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		option, _ := inv.Last(name)
		return option.On
	})
}

// Off reports whether an option ends up turned off, as "verify" is by --no-verify.
func (inv *Invocation) Off(name string) bool {
	option, given := inv.Last(name)
	return given && !option.On
}

// Value returns an option's value, or "" if it has none.
func (inv *Invocation) Value(names ...string) string {
	option, _ := inv.Last(names...)
	return option.Value
}

// Operand returns the operand at index, or "" if there are fewer.
func (inv *Invocation) Operand(index int) string {
	if index < len(inv.Operands) {
		return inv.Operands[index]
	}
	return ""
}

// has reports whether word is in a list that is written with spaces between its words.
// Unlike a map, such a list costs nothing at start-up.
func has(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
