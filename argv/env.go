package argv

import (
	"slices"
)

// Env is an environment, as NAME=VALUE entries. Its methods never change it.
type Env []string

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range e {
		if defines(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Set returns e with a variable set, in its old place if it had one.
func (e Env) Set(name, value string) Env {
	out := slices.Clone(e)
	if i := slices.IndexFunc(out, func(entry string) bool { return defines(entry, name) }); i >= 0 {
		out[i] = name + "=" + value
		return out
	}
	return append(out, name+"="+value)
}

// Unset returns e without the variables.
func (e Env) Unset(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return defines(entry, name) })
	})
}

func defines(entry, name string) bool {
	return len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name
}
