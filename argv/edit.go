package argv

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

type partKind uint8

const (
	flag partKind = iota
	globalConfig
	countedEntry
	parameterEntry
	variable
)

// Part is a piece of a call that can be taken out: a flag, a config override or a variable.
type Part struct {
	Key   string // canonical config key, or the variable's name
	Value string
	Bare  bool   // a config key without "=", which means true
	Text  string // for messages

	kind    partKind
	at, end int // the place, counted as suits the kind
}

// OnCommandLine reports whether the part is on the command line, and not in the environment.
func (p Part) OnCommandLine() bool { return p.kind == flag || p.kind == globalConfig }

// IsVariable reports whether the part is a whole environment variable.
func (p Part) IsVariable() bool { return p.kind == variable }

// Negations returns each flag that turns an option off.
func (inv *Invocation) Negations(name string) []Part {
	var all []Part
	for _, option := range inv.Options {
		if option.Name != name || option.On {
			continue
		}
		s := Part{kind: flag, at: option.word, end: option.letter, Text: inv.Args[option.word]}
		if option.letter > 0 {
			s.Text = "-" + s.Text[option.letter:option.letter+1]
		}
		all = append(all, s)
	}
	return all
}

// Variables returns those of the variables that are set.
func (inv *Invocation) Variables(names ...string) []Part {
	var all []Part
	for _, name := range names {
		if value, set := inv.Env.Lookup(name); set {
			all = append(all, Part{kind: variable, Key: name, Value: value, Text: name + "=" + value})
		}
	}
	return all
}

// Without returns the call with some of its own parts taken out, and every other byte as it was.
func (inv *Invocation) Without(parts ...Part) *Invocation {
	if len(parts) == 0 {
		return inv
	}
	// From the back, so that the places of the others hold.
	parts = slices.Clone(parts)
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(b.end, a.end), cmp.Compare(a.kind, b.kind))
	})
	args, env := slices.Clone(inv.Args), inv.Env
	var bundles []int
	for _, s := range slices.Compact(parts) {
		switch s.kind {
		case flag:
			if word := args[s.at]; s.end > 0 && len(word) > 2 {
				args[s.at] = word[:s.end] + word[s.end+1:]
				bundles = append(bundles, len(args)-s.at)
			} else {
				args = slices.Delete(args, s.at, s.at+1)
				bundles = slices.DeleteFunc(bundles, func(fromEnd int) bool { return fromEnd > len(args)-s.at })
			}
		case globalConfig:
			args = slices.Delete(args, s.at, s.end)
		case countedEntry:
			env = withoutCounted(env, s.at)
		case parameterEntry:
			list := env.Get(ParametersVariable)
			list = strings.TrimRight(list[:s.at]+list[min(s.end, len(list)):], " ")
			env = env.Set(ParametersVariable, list)
			if list == "" {
				env = env.Unset(ParametersVariable)
			}
		case variable:
			env = env.Unset(s.Key)
		}
	}
	return parse(inv.splitLookalikes(args, slices.Compact(bundles)), env, inv.learned)
}

// splitLookalikes keeps shortened bundles valid: git rejects -amend, which -anmend leaves.
// The bundles are given by their distance from the end of args, nearest first.
func (inv *Invocation) splitLookalikes(args []string, bundles []int) []string {
	for _, fromEnd := range slices.Backward(bundles) {
		at := len(args) - fromEnd
		for word := args[at]; len(word) > 3 && inv.rejectsBundle(word); word = args[at] {
			args = slices.Replace(args, at, at+1, word[:2], "-"+word[2:])
			at++
		}
	}
	return args
}

func (inv *Invocation) rejectsBundle(word string) bool {
	return !inv.Invalid && parse([]string{inv.Command, word, "value"}, nil, inv.learned).Invalid
}

// withoutCounted moves the later entries down, since git dies on a gap.
func withoutCounted(env Env, index int) Env {
	last := len(countedConfig(env)) - 1
	var out Env
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		prefix := strings.TrimRight(name, "0123456789")
		n, err := strconv.Atoi(name[len(prefix):])
		switch {
		case name == countVariable:
			count, _ := strconv.Atoi(strings.TrimSpace(value))
			entry = name + "=" + strconv.Itoa(count-1)
		case err != nil || prefix != keyVariable && prefix != valueVariable || name != prefix+strconv.Itoa(n):
		case n == index:
			continue
		case index < n && n <= last:
			entry = prefix + strconv.Itoa(n-1) + "=" + value
		}
		out = append(out, entry)
	}
	return out
}

// WithGlobals returns the call with words after its global options, where config wins over all other.
func (inv *Invocation) WithGlobals(words ...string) *Invocation {
	return parse(slices.Concat(inv.Args[:inv.command], words, inv.Args[inv.command:]), inv.Env, inv.learned)
}

// WithConfig returns the call with a setting that wins over all others. It goes into the
// environment, unless the command line has settings of its own, which would win over that.
func (inv *Invocation) WithConfig(key, value string) *Invocation {
	if inv.HasGlobal("-c") || inv.HasGlobal("--config-env") {
		return inv.WithGlobals("-c", key+"="+value)
	}
	entry := "'" + key + "'='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	return inv.WithEnv(inv.Env.Set(ParametersVariable, strings.TrimSpace(inv.Env.Get(ParametersVariable)+" "+entry)))
}

// WithOptions returns the call with words after its subcommand's options, where they win.
func (inv *Invocation) WithOptions(words ...string) *Invocation {
	return parse(slices.Concat(inv.Args[:inv.optionsEnd], words, inv.Args[inv.optionsEnd:]), inv.Env, inv.learned)
}

// WithEnv returns the call in another environment.
func (inv *Invocation) WithEnv(env Env) *Invocation {
	out := *inv
	out.Env = env
	return &out
}

// Expand returns the call with words, an alias's or a correction's, in place of the subcommand.
func (inv *Invocation) Expand(words []string) *Invocation {
	return parse(slices.Concat(inv.Args[:inv.command], words, inv.Rest()), inv.Env, nil)
}

// Split cuts an alias or a mergeOptions value into words, as git's split_cmdline does.
// It fails on an open quote or a final backslash.
func Split(line string) (words []string, ok bool) {
	const space = " \t\n\r"
	var word []byte
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && strings.IndexByte(space, c) >= 0:
			words, word = append(words, string(word)), word[:0]
			i = len(line) - len(strings.TrimLeft(line[i:], space)) - 1
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			i++
			if i == len(line) {
				return nil, false
			}
			word = append(word, line[i])
		default:
			word = append(word, c)
		}
	}
	return append(words, string(word)), quote == 0
}
