package hooks

import (
	"slices"
	"strings"
)

// MaxFile is how much of a hook or a manager's config is looked at.
const MaxFile = 256 << 10

// SameSettings reports whether two versions of a file set the same checks. In a file that
// has other uses, such as package.json, only the hooks' own objects count.
func SameSettings(path, before, after string) bool {
	configs := lintStagedConfigs
	for i := range Managers {
		configs = slices.Concat(configs, Managers[i].Reads, Managers[i].Configs)
	}
	shared := false
	for _, config := range configs {
		opening, isShared := strings.CutPrefix(config, path+":")
		if !isShared {
			continue
		}
		shared = true
		was, _ := section(before, opening)
		if is, _ := section(after, opening); is != was {
			return false
		}
	}
	return shared
}

// AllowingNoConfig returns the variables under which a manager's hook succeeds where there is no config.
func AllowingNoConfig() []string {
	var names []string
	for i := range Managers {
		for _, variable := range Managers[i].Variables {
			if variable.When == ConfigRemoved {
				names = append(names, variable.Name)
			}
		}
	}
	return names
}
