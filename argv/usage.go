package argv

import (
	"slices"
	"strings"
)

// UsageArgs returns the arguments that make git print the options of inv's subcommand.
func (inv *Invocation) UsageArgs() []string {
	if !inv.HasTable() { // only this form works outside a repository
		return append(strings.Fields(inv.Name()), "-h")
	}
	if inv.Verb != "" {
		return []string{inv.Command, inv.Verb, "--help-all"}
	}
	// Without an option first, config lists only its verbs from git 2.46 on.
	if inv.Command == "config" {
		return []string{inv.Command, "--get", "--help-all"}
	}
	return []string{inv.Command, "--help-all"}
}

// WithUsage reads the call again, with the options that the installed git has by its own
// account. If usage lists none, the call is returned as it is.
func (inv *Invocation) WithUsage(usage string) *Invocation {
	learned := readUsage(usage)
	if len(learned) == 0 {
		return inv
	}
	known := readTable(lookup(inv.Name()).options)
	for i, o := range learned {
		// Older usage texts do not say which options can be negated.
		at := slices.IndexFunc(known, func(k option) bool { return k.long == o.long })
		if at >= 0 && !strings.Contains(usage, "--[no-]"+o.long) {
			learned[i].positive = known[at].positive
		}
	}
	return parse(inv.Args, inv.Env, learned)
}

// readUsage reads lines such as "    -F, --[no-]file <file>   read message from file".
func readUsage(usage string) []option {
	var options []option
	marksNegation := strings.Contains(usage, " --[no-]")
	for line := range strings.Lines(usage) {
		rest, ok := strings.CutPrefix(strings.TrimRight(line, "\n"), "    ")
		if !ok || len(rest) < 2 || rest[0] != '-' || strings.HasPrefix(rest, "-NUM") {
			continue
		}
		if strings.Contains(rest, " opposite of --no-") {
			continue
		}
		var o option
		if rest[1] != '-' {
			o.short, rest = rest[1], strings.TrimPrefix(rest[2:], ", ")
		}
		if name, long := strings.CutPrefix(rest, "--"); long {
			name, negatable := strings.CutPrefix(name, "[no-]")
			end := strings.IndexAny(name+" ", " [")
			o.long, rest = name[:end], name[end:]
			o.positive = marksNegation && !negatable && !strings.Contains(usage, " opposite of --"+o.long+"\n")
		}
		// One space leads to a value's name, more to the description. So does one space that
		// ends in the description's column.
		const helpColumn = 26
		column := len(strings.TrimRight(line, "\n")) - len(rest)
		switch {
		case strings.HasPrefix(rest, "["):
			o.value = optionalValue
		case len(rest) > 1 && rest[1] != ' ' && (column != helpColumn-1 || strings.ContainsAny(rest[1:2], "<([.")):
			o.value = requiredValue
		}
		options = append(options, o)
	}
	return options
}
