package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// repoSection is a [[repo]] table. An empty glob matches every repository.
type repoSection struct {
	path, remote string
	modes        map[string]Mode
	source       string
}

// NeedsRemotes reports whether ForRepo looks at its remotes.
func (p *Policy) NeedsRemotes() bool {
	return slices.ContainsFunc(p.repos, func(section repoSection) bool { return section.remote != "" })
}

// ForRepo returns the installed policy p as it holds in the repository at path: with each
// matching [[repo]] section in turn, and then whatever is stricter in the repository's files.
//
// remotes are all the URLs that it fetches from or pushes to. A section tightens if one of them
// matches, and loosens only if all do, so adding a remote does not escape the policy of the others.
func (p *Policy) ForRepo(path string, remotes []string, files ...*Policy) *Policy {
	out := p.clone()
	for _, section := range p.repos {
		if section.path != "" && !doublestar.MatchUnvalidated(section.path, path) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(remotes), section.matchesRemote)
		switch {
		case section.remote == "" || len(remotes) > 0 && len(others) == 0:
			for key, mode := range section.modes {
				out.modes[key] = mode
				out.sources[key] = section.source
			}
		case len(others) < len(remotes):
			out.tightenModes(&Policy{modes: section.modes}, section.source)
		}
	}
	for _, file := range files {
		out.tighten(file)
	}
	return out
}

func (s repoSection) matchesRemote(url string) bool {
	return doublestar.MatchUnvalidated(hostAndPath(s.remote), hostAndPath(url))
}

// hostAndPath gives the spellings of one URL, such as git@host:a/b.git and https://host/a/b, one form.
func hostAndPath(url string) string {
	_, rest, hasScheme := strings.Cut(url, "://")
	if hasScheme {
		url = rest
	}
	host, folders, _ := strings.Cut(url, "/")
	host, afterColon, _ := strings.Cut(host[strings.LastIndexByte(host, '@')+1:], ":")
	if hasScheme {
		afterColon = "" // a port
	}
	return strings.TrimSuffix(strings.ToLower(host+strings.TrimSuffix(path.Clean("/"+afterColon+"/"+folders), "/")), ".git")
}

// With returns p tightened by one more copy of a repository's file.
func (p *Policy) With(file *Policy) *Policy {
	out := p.clone()
	out.tighten(file)
	return out
}

func (p *Policy) clone() *Policy {
	out := *p
	out.modes, out.sources = map[string]Mode{}, map[string]string{}
	maps.Copy(out.modes, p.modes)
	maps.Copy(out.sources, p.sources)
	return &out
}

func (p *Policy) tighten(file *Policy) {
	p.tightenModes(file, file.name)
	if file.Branches.PinMainCheckouts && !p.Branches.PinMainCheckouts {
		p.Branches.PinMainCheckouts = true
		p.sources["branches.pin_main_checkouts"] = file.name
	}
	p.extend("branches.protected", &p.Branches.Protected, file.Branches.Protected, file.name)
	p.texts = union(p.texts, file.texts, func(text string) any { return text })
	p.Rules = union(p.Rules, file.Rules, func(r Rule) any { r.Origin = Origin{}; return r })
	p.Commands = union(p.Commands, file.Commands, func(r CommandRule) any { r.Origin = Origin{}; return r })
}

func (p *Policy) tightenModes(layer *Policy, source string) {
	for _, guard := range Guards {
		if layer.keyOf(guard.ID, false) == "" {
			continue
		}
		// People's mode is fixed first: it follows [guards] while it has no key of its own.
		people, peopleSource := p.enforced(guard.ID, false), p.sources[p.keyOf(guard.ID, false)]
		if asked := layer.enforced(guard.ID, false); asked < people {
			people, peopleSource = asked, source
		}
		if asked, set := layer.modes[forAll+guard.ID]; set && asked < p.enforced(guard.ID, true) {
			p.modes[forAll+guard.ID] = asked
			p.sources[forAll+guard.ID] = source
		}
		if people != p.enforced(guard.ID, false) {
			p.modes[forPeople+guard.ID] = people
			p.sources[forPeople+guard.ID] = peopleSource
		}
	}
}

// extend adds to a list, and names the file among its sources.
func (p *Policy) extend(key string, list *[]string, more []string, source string) {
	all := union(*list, more, func(item string) any { return item })
	if len(all) == len(*list) {
		return
	}
	if len(*list) > 0 {
		source = p.sources[key] + ", " + source
	}
	*list = all
	p.sources[key] = source
}

// union keeps both versions of a rule that two files state differently.
func union[T any](have, more []T, content func(T) any) []T {
	all := slices.Clone(have)
	for _, item := range more {
		if !slices.ContainsFunc(have, func(had T) bool { return reflect.DeepEqual(content(had), content(item)) }) {
			all = append(all, item)
		}
	}
	return all
}

// Loosened names what a repository's file asks for before a change and not after, where it may be nil.
// Any change to what a rule matches counts, since a pattern's reach cannot be compared.
func Loosened(before, after *Policy) []string {
	after = cmp.Or(after, Default())
	var lost []string
	for _, guard := range Guards {
		for _, agent := range []bool{true, false} {
			if key := before.keyOf(guard.ID, agent); key != "" && after.enforced(guard.ID, agent) > before.modes[key] {
				lost = append(lost, key)
			}
		}
	}
	if before.Branches.PinMainCheckouts && !after.Branches.PinMainCheckouts ||
		slices.ContainsFunc(before.Branches.Protected, func(glob string) bool { return !slices.Contains(after.Branches.Protected, glob) }) {
		lost = append(lost, "branches")
	}
	lost = append(lost, lostRules(before.Rules, after.Rules)...)
	lost = append(lost, lostRules(before.Commands, after.Commands)...)
	return slices.Compact(lost)
}

// anyRule can be taken apart into its advice and all its other fields, which say what it matches.
// A field that is added later thus counts without being listed.
type anyRule interface {
	parts() (Advice, any)
}

func (r Rule) parts() (Advice, any) {
	advice := r.Advice
	r.Advice, r.Origin = Advice{}, Origin{}
	return advice, r
}

func (r CommandRule) parts() (Advice, any) {
	advice := r.Advice
	r.Advice, r.Origin = Advice{}, Origin{}
	return advice, r
}

func lostRules[T anyRule](before, after []T) []string {
	var lost []string
	for _, rule := range before {
		was, reach := rule.parts()
		kept := slices.ContainsFunc(after, func(other T) bool {
			is, otherReach := other.parts()
			return is.Mode <= was.Mode && reflect.DeepEqual(reach, otherReach)
		})
		if !kept {
			lost = append(lost, fmt.Sprint("rule ", was.ID))
		}
	}
	return lost
}
