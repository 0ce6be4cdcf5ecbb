package shell

import (
	"maps"
	"slices"
	"strings"

	"gitlatch/argv"
)

type variable struct {
	value    string
	exported bool
	unset    bool
}

type change struct {
	name    string
	was     variable
	existed bool
}

// variables is the shell's state. It keeps a trail of changes, so that a subshell copies nothing.
type variables struct {
	values     map[string]variable
	trail      []change
	positional []Word
	exported   argv.Env // built when it is asked for, and dropped when it changes
}

func newVariables(env argv.Env) *variables {
	v := &variables{values: make(map[string]variable, len(env)), positional: []Word{{Text: Unknown}}}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		v.values[name] = variable{value: value, exported: name != "PWD" && name != "OLDPWD"}
	}
	return v
}

// get takes a variable that it has not seen for unknown: an earlier line may have set it.
func (v *variables) get(name string) string {
	if known, ok := v.values[name]; ok {
		return known.value
	}
	return Unknown
}

func (v *variables) set(name, value string, export bool) {
	if len(value) > maxValue {
		value = Unknown
	}
	v.put(name, variable{value: value, exported: export || v.values[name].exported})
}

func (v *variables) unset(name string) { v.put(name, variable{unset: true}) }

func (v *variables) put(name string, now variable) {
	was, existed := v.values[name]
	v.trail = append(v.trail, change{name, was, existed})
	v.values[name] = now
	if was.exported || now.exported {
		v.exported = nil
	}
}

func (v *variables) mark() int { return len(v.trail) }

func (v *variables) restore(mark int) {
	for _, c := range slices.Backward(v.trail[mark:]) {
		if c.was.exported || v.values[c.name].exported {
			v.exported = nil
		}
		if v.values[c.name] = c.was; !c.existed {
			delete(v.values, c.name)
		}
	}
	v.trail = v.trail[:mark]
}

// blur makes what has changed since mark unknown.
func (v *variables) blur(mark int) {
	changed := map[string]bool{}
	for _, c := range v.trail[mark:] {
		changed[c.name] = v.values[c.name].exported
	}
	v.restore(mark)
	for name, exported := range changed {
		v.set(name, Unknown, exported)
	}
}

// setPositional returns the arguments that it replaces.
func (v *variables) setPositional(words []Word) []Word {
	words, v.positional = v.positional, words
	return words
}

func (v *variables) environ() argv.Env {
	if v.exported == nil {
		for _, name := range slices.Sorted(maps.Keys(v.values)) {
			if known := v.values[name]; known.exported {
				v.exported = append(v.exported, name+"="+known.value)
			}
		}
	}
	return v.exported
}
