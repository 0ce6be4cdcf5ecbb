package argv

import (
	"slices"
	"strings"
)

// Option is one occurrence of a subcommand's option.
type Option struct {
	// Name is the long name without "no-", or the letter of an option that has no other.
	// Both -n and --no-veri on commit are "verify", with On false.
	Name  string
	On    bool
	Value string

	word   int // index in Args
	letter int // offset in a bundle such as -anm, or 0 for a long option
}

type valueKind uint8

const (
	noValue       valueKind = iota
	requiredValue           // attached, or else the next word whatever it is
	optionalValue           // only attached
)

// option is a row of a subcommand's table.
type option struct {
	short    byte
	long     string
	value    valueKind
	positive bool // has no negated form
	varies   bool // not in every version of git
}

// readTable reads the notation of tables.go.
func readTable(table string) []option {
	options := make([]option, 0, strings.Count(table, " ")+8)
	for row := range strings.FieldsSeq(table) {
		var o option
		row, o.varies = strings.CutPrefix(row, "*")
		row, o.positive = strings.CutSuffix(row, "!")
		if rest, ok := strings.CutSuffix(row, "="); ok {
			row, o.value = rest, requiredValue
		} else if rest, ok := strings.CutSuffix(row, "?"); ok {
			row, o.value = rest, optionalValue
		}
		if len(row) > 1 && row[1] == ',' {
			o.short, row = row[0], row[2:]
		}
		o.long = row
		options = append(options, o)
	}
	return options
}

// occurrence returns o as its own name or letter sets it.
func (o option) occurrence() Option {
	if o.long == "" {
		return Option{Name: string(rune(o.short)), On: true}
	}
	name, negative := strings.CutPrefix(o.long, "no-")
	return Option{Name: name, On: !negative}
}

// reader is git's parse-options.c.
type reader struct {
	*Invocation
	table   []option
	lenient bool // unknown options are not an error
	next    int
}

func (inv *Invocation) readOptions() {
	if has(readOnlyBuiltins, inv.Command) && inv.learned == nil {
		return
	}
	r := reader{Invocation: inv, next: inv.command + 1}
	facts := lookup(inv.Command)
	if r.next < len(inv.Args) && has(facts.verbs, inv.Args[r.next]) {
		inv.Verb = inv.Args[r.next]
		facts = lookup(inv.Command + " " + inv.Verb)
		r.next++
	}
	r.table = inv.learned
	if r.table == nil {
		r.table = readTable(facts.options)
	}
	r.lenient = facts.options == "" || facts.passesUnknown
	inv.optionsEnd = len(inv.Args)
	for ended := false; r.next < len(r.Args); {
		at, word := r.next, r.Args[r.next]
		r.next++
		switch {
		case word == "--" && inv.Separator < 0:
			inv.Separator, ended = len(inv.Operands), true
		case ended || len(word) < 2 || word[0] != '-':
			inv.Operands = append(inv.Operands, word)
			ended = ended || facts.stopsAtOperand
		case word == "--end-of-options":
			ended = true
		case word[1] == '-':
			r.readLong(word[2:])
		default:
			r.readBundle(word)
		}
		if ended {
			inv.optionsEnd = min(inv.optionsEnd, at)
		}
	}
}

func (r *reader) readLong(word string) {
	name, value, attached := strings.Cut(word, "=")
	if r.HasTable() && has("help help-all git-completion-helper git-completion-helper-all", word) {
		r.Invalid = true
		return
	}
	row, negated, matches := match(r.table, name)
	if matches != 1 {
		r.unknown(option{long: name}, value, 0)
		return
	}
	found := row.occurrence()
	found.On, found.word = found.On != negated, r.next-1
	takesValue := row.value != noValue && !negated
	switch {
	case attached && !takesValue:
		r.Invalid = true
	case attached:
		found.Value = value
	case takesValue && row.value == requiredValue:
		found.Value = r.nextWord()
	}
	r.add(row, found)
}

// match finds a long option by its name, its negation, or a prefix that only it has.
func match(table []option, name string) (row option, negated bool, matches int) {
	for _, o := range table {
		if o.long == "" {
			continue
		}
		plain, negative := strings.CutPrefix(o.long, "no-")
		afterNo, saysNo := strings.CutPrefix(name, "no-")
		switch {
		case name == o.long:
			return o, false, 1
		case !o.positive && (saysNo && afterNo == o.long || negative && name == plain):
			return o, true, 1
		case strings.HasPrefix(o.long, name):
			row, negated, matches = o, false, matches+1
		case o.positive:
		case strings.HasPrefix("no-", name), saysNo && strings.HasPrefix(o.long, afterNo), negative && strings.HasPrefix(plain, name):
			row, negated, matches = o, true, matches+1
		}
	}
	return row, negated, matches
}

func (r *reader) readBundle(word string) {
	at := r.next - 1
	for i := 1; i < len(word); i++ {
		index := slices.IndexFunc(r.table, func(o option) bool { return o.short == word[i] })
		if index < 0 {
			r.unknown(option{short: word[i]}, "", i)
			continue
		}
		row := r.table[index]
		found := row.occurrence()
		found.word, found.letter = at, i
		if row.value == noValue {
			r.Invalid = r.Invalid || i == 1 && looksLong(r.table, word)
			r.add(row, found)
			continue
		}
		found.Value = word[i+1:]
		if found.Value == "" && row.value == requiredValue {
			found.Value = r.nextWord()
		}
		r.add(row, found)
		return
	}
}

// looksLong reports whether git takes a bundle, such as -amend, for a mistyped long option.
func looksLong(table []option, word string) bool {
	return len(word) > 3 && (strings.HasPrefix(word, "-no-") ||
		slices.ContainsFunc(table, func(o option) bool { return strings.HasPrefix(o.long, word[1:]) }))
}

func (r *reader) nextWord() string {
	if r.next == len(r.Args) {
		r.Invalid = true
		return ""
	}
	r.next++
	return r.Args[r.next-1]
}

func (r *reader) add(row option, found Option) {
	r.Doubtful = r.Doubtful || row.varies
	if shared := sharedVariable(r.Command); has(shared, found.Name) {
		r.Options = slices.DeleteFunc(r.Options, func(earlier Option) bool { return has(shared, earlier.Name) })
	}
	r.Options = append(r.Options, found)
}

// sharedVariable lists a subcommand's options that git keeps in one variable. The last one
// counts, even a negated one: after commit --short --no-porcelain there is no dry run.
func sharedVariable(command string) string {
	switch command {
	case "checkout", "restore":
		return "ours theirs"
	case "commit":
		return "short porcelain long"
	case "merge", "pull":
		return "ff ff-only"
	case "push":
		return "all branches"
	case "reset":
		return "mixed soft hard merge keep"
	}
	return ""
}

// unknown keeps reading, as if past a flag, until the installed git has been asked.
func (r *reader) unknown(row option, value string, letter int) {
	if r.learned != nil && !r.lenient {
		r.Invalid = true
	}
	row.varies = r.learned == nil && r.HasTable()
	found := row.occurrence()
	found.Value, found.word, found.letter = value, r.next-1, letter
	r.add(row, found)
}

// HasFlag reports whether the call ends up with flag, such as "-f" or "--no-ff", in any of
// its spellings. With "--flag=value" the value must match as well.
func (inv *Invocation) HasFlag(flag string) bool {
	learned := inv.learned
	if learned == nil && has(readOnlyBuiltins, inv.Command) {
		learned = []option{}
		inv = parse(inv.Args, inv.Env, learned)
	}
	wanted := parse(append(strings.Fields(inv.Name()), flag), nil, learned).Options
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(want Option) bool {
		got, given := inv.Last(want.Name)
		return !given || got.On != want.On || want.Value != "" && got.Value != want.Value
	})
}
