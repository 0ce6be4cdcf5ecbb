// Package setup registers the runtime hook in an agent runtime's settings, and reads back what they say.
package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/agent/setup/settings"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

// Target is a runtime at a site, and the gitlatch that is to guard it.
type Target struct {
	*runtimes.Runtime
	runtimes.Site
	CLI string
}

// failsClosed makes a missing or crashed binary block, in every runtime and release.
const failsClosed = " || exit 2"

// Command returns the line that setup registers. It is one command, so that a here-document
// which the runtime appends goes to gitlatch, and not to the exit.
func (t Target) Command() string { return text.Command("/bin/sh", "-c", t.call()+failsClosed) }

func (t Target) call() string { return text.Command(t.CLI, "hook", t.Name) }

// OnlyStartsHook reports whether a line is one that setup writes or once wrote, or the bare call.
func (t Target) OnlyStartsHook(line string) bool {
	return line == t.Command() || strings.TrimSuffix(line, failsClosed) == t.call()
}

// Registration is a handler in a settings file.
type Registration struct {
	runtimes.Layer
	runtimes.Handler // with its group's matcher
	Event            runtimes.Event

	group, index int // group is -1 where there are none
	fields       map[string]any
}

// Line returns the handler's command line.
func (r Registration) Line() string { return cmp.Or(r.Bash, r.Command) }

// Ours reports whether the handler starts a gitlatch, of whichever installation, as the hook.
func (r Registration) Ours() bool {
	return strings.Contains(strings.NewReplacer("'", "", `"`, "", `\`, "").Replace(r.Line()), "gitlatch hook ")
}

// Survey is what a runtime's settings say.
type Survey struct {
	Target
	Registrations []Registration // of every pre-tool hook, ours or not
	Unreadable    []error

	layers []layer
}

type layer struct {
	runtimes.Layer
	settings.Tree
}

// Survey reads every settings file that the runtime would load.
func (t Target) Survey() *Survey {
	s := &Survey{Target: t}
	for _, pattern := range t.Layers(t.Site) {
		for _, path := range expand(pattern.Path) {
			// In the home folder, the project's settings are the user's.
			if !slices.ContainsFunc(s.layers, func(l layer) bool { return files.Same(l.Path, path) }) {
				s.read(runtimes.Layer{Path: path, Scope: pattern.Scope})
			}
		}
	}
	return s
}

// expand takes only the last part of a path for a pattern.
func expand(pattern string) []string {
	folder, name := filepath.Split(pattern)
	entries, _ := os.ReadDir(folder)
	var paths []string
	for _, entry := range entries {
		if matched, _ := filepath.Match(name, entry.Name()); matched {
			paths = append(paths, folder+entry.Name())
		}
	}
	return paths
}

func (s *Survey) read(at runtimes.Layer) {
	file, err := settings.Read(at.Path)
	var tree settings.Tree
	if err == nil {
		tree, err = s.decode(file)
	}
	if err != nil {
		s.Unreadable = append(s.Unreadable, err)
		return
	}
	s.layers = append(s.layers, layer{at, tree})
	s.Registrations = append(s.Registrations, s.registrations(at, tree)...)
	if isPlugin(at.Path) {
		s.Registrations = append(s.Registrations, Registration{
			Layer: at, Handler: runtimes.Handler{Command: s.Command()}, fields: map[string]any{"source": file.Before},
		})
	}
}

func isTOML(path string) bool { return filepath.Ext(path) == ".toml" }

func (t Target) decode(file *settings.File) (settings.Tree, error) {
	switch {
	case isPlugin(file.Path):
		return nil, nil
	case isTOML(file.Path):
		doc, err := settings.ParseTOML(file.After)
		if err != nil {
			return nil, inFile(file, err)
		}
		return doc.Tree()
	}
	doc, err := settings.ParseJSON(file.After, t.dialect())
	if err != nil {
		return nil, inFile(file, err)
	}
	return doc.Tree(), nil
}

func (t Target) dialect() settings.Dialect {
	return settings.Dialect{Comments: t.Comments, TrailingCommas: t.TrailingCommas, ByteOrderMark: t.ByteOrderMark}
}

func inFile(file *settings.File, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", file.Path, err)
}

// as converts plain data. What does not fit the type is left zero.
func as[T any](value any) (converted T) {
	data, _ := json.Marshal(value)
	_ = json.Unmarshal(data, &converted)
	return converted
}

func (t Target) registrations(at runtimes.Layer, tree settings.Tree) []Registration {
	var all []Registration
	for _, event := range t.Events {
		for i, entry := range as[[]map[string]any](tree.Get("hooks", event.Name)) {
			if !t.Grouped {
				all = append(all, Registration{at, as[runtimes.Handler](entry), event, -1, i, entry})
				continue
			}
			for k, fields := range as[[]map[string]any](entry["hooks"]) {
				handler := as[runtimes.Handler](fields)
				handler.Matcher = as[string](entry["matcher"])
				all = append(all, Registration{at, handler, event, i, k, fields})
			}
		}
	}
	return all
}

// setting returns the value that holds for a key among the layers that count, and its file.
func (s *Survey) setting(counts func(layer) bool, keys ...string) (value any, path string) {
	for _, l := range s.layers {
		if set := l.Get(keys...); set != nil && counts(l) {
			value, path = set, l.Path
		}
	}
	return value, path
}

func anyLayer(layer) bool { return true }

func (t Target) timeout(r Registration) time.Duration {
	return time.Duration(cmp.Or(r.TimeoutSec, r.Timeout) * float64(t.TimeoutUnit))
}
