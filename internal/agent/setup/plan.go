package setup

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/agent/setup/settings"
)

var errNoHome = errors.New("HOME is not set, so the user's settings cannot be found")

// Plan is the changes that register the hook in one scope, or remove it.
type Plan struct {
	Target
	Files []*settings.File // the first is the one that holds the hook

	scope  runtimes.Scope
	remove bool
}

// Plan works out every change before any is made, so that one bad file stops them all.
func (t Target) Plan(scope runtimes.Scope, remove bool) (*Plan, error) {
	p := &Plan{Target: t, scope: scope, remove: remove}
	path := t.HookFile(scope, t.Site)
	if path == "" {
		return nil, errNoHome
	}
	file, err := p.open(path)
	switch {
	case err != nil:
	case t.ByPlugin:
		err = p.plugin(path)
	case isTOML(path):
		err = p.editTOML(path, p.requirements)
	default:
		err = p.editJSON(path, p.handlers)
	}
	if err == nil && t.TrustsHooks {
		err = p.codexConfigs(file)
	}
	return p, err
}

// Apply writes the files that change.
func (p *Plan) Apply() error {
	changed := slices.DeleteFunc(slices.Clone(p.Files), func(file *settings.File) bool { return !file.Changed() })
	for _, step := range []func(*settings.File) error{(*settings.File).Writable, (*settings.File).Save} {
		for _, file := range changed {
			if err := step(file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Plan) open(path string) (*settings.File, error) {
	if i := slices.IndexFunc(p.Files, func(file *settings.File) bool { return file.Path == path }); i >= 0 {
		return p.Files[i], nil
	}
	file, err := settings.Read(path)
	if err == nil {
		p.Files = append(p.Files, file)
	}
	return file, err
}

// editJSON, like editTOML, leaves a file alone if the edit does not change what it says.
func (p *Plan) editJSON(path string, edit func(*settings.JSON) error) error {
	file, err := p.open(path)
	if err != nil {
		return err
	}
	doc, err := settings.ParseJSON(file.After, p.dialect())
	if err != nil {
		return inFile(file, err)
	}
	before := doc.Tree()
	if err := edit(doc); err != nil || reflect.DeepEqual(before, doc.Tree()) {
		return inFile(file, err)
	}
	file.After = doc.String()
	if rest := strings.Join(strings.Fields(file.After), ""); !file.Shared() && (rest == "{}" || p.Versioned && rest == `{"version":1}`) {
		file.After = ""
	}
	return nil
}

func (p *Plan) editTOML(path string, edit func(*settings.TOML) error) error {
	file, err := p.open(path)
	if err != nil {
		return err
	}
	doc, err := settings.ParseTOML(file.After)
	if err != nil {
		return inFile(file, err)
	}
	before, _ := doc.Tree()
	if err := edit(doc); err != nil {
		return inFile(file, err)
	}
	after, err := doc.Tree()
	if err == nil && !reflect.DeepEqual(before, after) {
		file.After = doc.String()
	}
	return inFile(file, err)
}

func (p *Plan) handler() runtimes.Handler {
	handler := p.Handler
	if handler.TimeoutSec != 0 { // Copilot's dialect
		handler.Bash = p.Command()
	} else {
		handler.Command = p.Command()
	}
	return handler
}

func (p *Plan) entry(event runtimes.Event) any {
	handler := p.handler()
	if p.Grouped {
		return struct {
			Matcher string             `json:"matcher"`
			Hooks   []runtimes.Handler `json:"hooks"`
		}{event.Matcher(), []runtimes.Handler{handler}}
	}
	handler.Matcher = event.Matcher()
	return handler
}

// handlers leaves one entry of ours for each event, in the place of an old one if there is any.
func (p *Plan) handlers(doc *settings.JSON) error {
	if p.Versioned && !p.remove && doc.Tree().Get("version") == nil {
		if err := doc.Set(1, "version"); err != nil {
			return err
		}
	}
	for _, event := range p.Events {
		placed := p.remove
		for _, r := range slices.Backward(p.registrations(runtimes.Layer{}, doc.Tree())) {
			if r.Event.Name != event.Name || !r.Ours() {
				continue
			}
			entries := as[[]map[string]any](doc.Tree().Get("hooks", event.Name))
			at := r.index
			if p.Grouped {
				at = r.group
			}
			switch {
			case p.Grouped && len(as[[]any](entries[at]["hooks"])) > 1:
				doc.Delete("hooks", event.Name, at, "hooks", r.index)
			case !placed:
				placed, _ = true, doc.Set(p.entry(event), "hooks", event.Name, at)
			case p.TrustsHooks && at < len(entries)-1:
				// Trust goes by position, so the groups after this one must keep theirs.
				doc.Delete("hooks", event.Name, at, "hooks", r.index)
			default:
				deleteUpwards(doc, "hooks", event.Name, at)
			}
		}
		if !placed {
			if err := doc.Set(p.entry(event), "hooks", event.Name, -1); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteUpwards also takes out the containers that this leaves empty.
func deleteUpwards(doc *settings.JSON, path ...any) {
	doc.Delete(path...)
	if parent := path[:len(path)-1]; len(parent) > 0 && doc.Empty(parent...) {
		deleteUpwards(doc, parent...)
	}
}
