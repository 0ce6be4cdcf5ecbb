package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Setting is one value in force, written as TOML, and the file that set it.
type Setting struct {
	Key, Value, Source string
}

// Settings lists every setting but the rules. People's modes are listed where they are set, or differ.
func (p *Policy) Settings() []Setting {
	var all []Setting
	add := func(key, format string, value any) {
		all = append(all, Setting{key, fmt.Sprintf(format, value), cmp.Or(p.sources[key], "default")})
	}
	addMode := func(table, guard string, agent bool) {
		source := cmp.Or(p.sources[p.keyOf(guard, agent)], "default")
		if p.Mode(guard, agent) != p.enforced(guard, agent) {
			source = p.sources["mode"] + ", mode"
		}
		all = append(all, Setting{table + guard, fmt.Sprintf("%q", p.Mode(guard, agent)), source})
	}
	add("mode", "%q", map[bool]string{false: enforce, true: observe}[p.Observing])
	add("git", "%q", p.Git)
	add("allow", "%q", p.Allow)
	for _, guard := range Guards {
		addMode(forAll, guard.ID, true)
	}
	for _, guard := range Guards {
		if _, set := p.modes[forPeople+guard.ID]; set || p.Mode(guard.ID, false) != p.Mode(guard.ID, true) {
			addMode(forPeople, guard.ID, false)
		}
	}
	add("branches.pin_main_checkouts", "%t", p.Branches.PinMainCheckouts)
	add("branches.protected", "%q", p.Branches.Protected)
	add("branches.drafts", "%q", p.Branches.Drafts)
	add("hooks.skippable", "%q", p.Hooks.Skippable)
	add("log.required", "%t", p.Log.Required)
	add("log.syslog", "%q", p.Log.Syslog)
	add("log.max_age_days", "%d", p.Log.MaxAgeDays)
	add("log.max_size_mb", "%d", p.Log.MaxSizeMB)
	add("snapshots.max_age_days", "%d", p.Snapshots.MaxAgeDays)
	add("snapshots.max_size_mb", "%d", p.Snapshots.MaxSizeMB)
	return all
}

// Overruled lists the guards that a repository's file sets looser than they hold in p.
func (p *Policy) Overruled(file *Policy) []Setting {
	var all []Setting
	for _, key := range slices.Sorted(maps.Keys(file.modes)) {
		guard, agent := strings.CutPrefix(key, forAll)
		if mode := file.modes[key]; mode > p.enforced(strings.TrimPrefix(guard, forPeople), agent) {
			all = append(all, Setting{key, fmt.Sprintf("%q", mode), file.name})
		}
	}
	return all
}
