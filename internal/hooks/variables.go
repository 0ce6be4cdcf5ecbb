package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Variable is an environment variable that can make a manager skip its work.
type Variable struct {
	Name string
	When Condition
	Off  []string
}

// Condition says which values of a variable skip something.
type Condition uint8

// The conditions.
const (
	NamesChecks   Condition = iota // it lists the checks to skip, of which Off, if there is any, is the manager's
	NotEmpty                       // any value
	OneOfOff                       // the value is in Off
	WhereDeclared                  // the same, for a name that so many set that the work tree must declare the manager
	NotZero                        // anything but a false value
	OtherProgram                   // it names a program that is not the manager
	OtherConfig                    // it names a config other than the work tree's
	ConfigRemoved                  // HEAD has the config, and the work tree does not
	ExitingScript                  // it names a script that can end the hook
)

// skipWords in a variable's name say that it turns something off, as in SKIP_TESTS or NO_LINT.
var skipWords = []string{"SKIP", "BYPASS", "DISABLE", "NO_VERIFY", "NOVERIFY", "NO_HOOK", "NOHOOK", "NO_LINT", "NOLINT", "NO_TEST", "NO_CHECK"}

// MaySkip reports whether a variable is a manager's off switch, or has the name of one.
func MaySkip(name string) bool {
	upper := strings.ToUpper(name)
	return slices.ContainsFunc(skipWords, func(word string) bool { return strings.Contains(upper, word) }) || len(ManagersReading(name)) > 0
}

// ManagersReading returns the managers that a variable can turn off.
func ManagersReading(name string) []*Manager {
	var managers []*Manager
	for i := range Managers {
		if _, reads := Managers[i].variable(name); reads {
			managers = append(managers, &Managers[i])
		}
	}
	return managers
}

func (m *Manager) variable(name string) (Variable, bool) {
	for _, variable := range m.Variables {
		if variable.Name == name {
			return variable, true
		}
	}
	return Variable{}, false
}

// NamesOnly reports whether a variable lists checks to skip, and all of them are among ids.
func NamesOnly(name, value string, ids []string) bool {
	lists := slices.ContainsFunc(ManagersReading(name), func(m *Manager) bool {
		variable, _ := m.variable(name)
		return variable.When == NamesChecks
	})
	named := strings.Fields(strings.ReplaceAll(value, ",", " "))
	return lists && !slices.ContainsFunc(named, func(id string) bool { return !slices.Contains(ids, id) })
}

// Skips reports whether the manager skips anything when one of its variables has this value.
func (m *Manager) Skips(name, value, workTree string, head Tree) bool {
	variable, reads := m.variable(name)
	if value == "" || !reads {
		return false
	}
	switch variable.When {
	case NamesChecks:
		return len(variable.Off) == 0 || strings.Contains(strings.ToLower(value), variable.Off[0])
	case WhereDeclared:
		return slices.Contains(variable.Off, value) && m.Declared(WorkTree(workTree))
	case OneOfOff:
		return slices.Contains(variable.Off, value)
	case NotZero:
		return git.IsTrue(value)
	case OtherProgram:
		return !strings.Contains(filepath.Base(value), m.Name)
	case OtherConfig:
		path, _ := m.Config(WorkTree(workTree))
		return path != "" && !files.Same(filepath.Join(workTree, path), files.Resolve(workTree, value))
	case ConfigRemoved:
		return !m.Declared(WorkTree(workTree)) && m.Declared(head)
	case ExitingScript:
		script, _ := read(files.Resolve(workTree, value))
		return CanEndHook(script)
	}
	return true
}
