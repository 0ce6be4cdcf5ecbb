package shell

import (
	"slices"
	"strings"

	"gitlatch/argv"
)

type variable struct {
	value    string
	exported bool
}

// assignment is what a variable was before it was set.
type assignment struct {
	name    string
	was     variable
	existed bool
}

// variables is the shell's state. It keeps a trail of changes, so that a subshell copies nothing.
type variables struct {
	values     map[string]variable
	trail      []assignment
	positional []Word
	inherited  []string
}

func newVariables(env argv.Env) *variables {
	v := &variables{values: make(map[string]variable, len(env)), positional: []Word{{Text: Unknown}}}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		v.values[name] = variable{value: value, exported: name != "PWD" && name != "OLDPWD"}
		v.inherited = append(v.inherited, name)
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

func (v *variables) unset(name string) { v.put(name, variable{}) }

func (v *variables) put(name string, now variable) {
	was, existed := v.values[name]
	v.trail = append(v.trail, assignment{name, was, existed})
	v.values[name] = now
}

func (v *variables) mark() int { return len(v.trail) }

func (v *variables) restore(mark int) {
	for _, c := range slices.Backward(v.trail[mark:]) {
		v.values[c.name] = c.was
		if !c.existed {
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

// latest names the variables that were set last. Going through all of them would not stay linear.
func (v *variables) latest() []string {
	var names []string
	for _, c := range v.trail[max(0, len(v.trail)-100):] {
		names = append(names, c.name)
	}
	return names
}

// clearEnv is env -i.
func (v *variables) clearEnv() {
	for _, name := range slices.Concat(v.inherited, v.latest()) {
		if v.values[name].exported {
			v.unset(name)
		}
	}
}
