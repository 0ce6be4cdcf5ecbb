package setup

import (
	_ "embed"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/agent/setup/settings"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

//go:embed opencode.js
var pluginTemplate string

func isPlugin(path string) bool { return filepath.Ext(path) == ".js" }

func (t Target) pluginSource() string {
	return strings.NewReplacer("GITLATCH_PATH", runtimes.Quote(t.CLI), "TIMEOUT_MS", fmt.Sprint(runtimes.Timeout.Milliseconds())).Replace(pluginTemplate)
}

// An administrator's plugin is a folder that the managed config lists. OpenCode 2 skips an entry
// that names a file, and lets a project turn off a plugin that it finds by itself.
func (t Target) managedPath(name string) string {
	return filepath.Join(t.Folder(runtimes.Managed, t.Site), name)
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

func (p *Plan) plugin(path string) error {
	source := p.pluginSource()
	if p.remove {
		source = ""
	}
	if err := p.writePlugin(path, source); err != nil || p.scope != runtimes.Managed {
		return err
	}
	former := p.managedPath("gitlatch.js") // where earlier releases put it
	if files.Exists(former) {
		if err := p.writePlugin(former, ""); err != nil {
			return err
		}
	}
	return p.editJSON(p.managedPath("opencode.json"), func(doc *settings.JSON) error {
		entry := fileURL(filepath.Dir(path))
		listed := as[[]string](doc.Tree().Get("plugin"))
		for i, each := range slices.Backward(listed) {
			if each == fileURL(former) || each == entry && p.remove {
				deleteUpwards(doc, "plugin", i)
			}
		}
		if p.remove || slices.Contains(listed, entry) {
			return nil
		}
		return doc.Set(entry, "plugin", -1)
	})
}

func (p *Plan) writePlugin(path, source string) error {
	file, err := p.open(path)
	if err != nil {
		return err
	}
	firstLine, _, _ := strings.Cut(pluginTemplate, "\n")
	if file.Before != "" && !strings.Contains(file.Before, firstLine) {
		return fmt.Errorf("%s was not written by gitlatch: move it away", file.Path)
	}
	file.After = source
	return nil
}

func (s *Survey) pluginFaults(r Registration) []Fault {
	source := strings.ReplaceAll(as[string](r.fields["source"]), "\r\n", "\n")
	listed, _ := s.setting(func(l layer) bool { return l.Scope == runtimes.Managed }, "plugin")
	off := s.pluginTurnedOff(r)
	switch {
	case source != s.pluginSource():
		return []Fault{{"it is not the plugin that this installation writes", s.SetupLine(r.Scope)}}
	case r.Scope == runtimes.Managed && !slices.Contains(as[[]string](listed), fileURL(filepath.Dir(r.Path))):
		return []Fault{{s.managedPath("opencode.json") + " does not list it as a folder, which OpenCode 2 needs", s.SetupLine(r.Scope)}}
	case off != "":
		return []Fault{{off + ", so OpenCode 2 never runs it", "take that entry out"}}
	case git.IsTrue(s.Env.Get("OPENCODE_PURE")):
		return []Fault{{"OPENCODE_PURE is set, so OpenCode 1 loads no plugins", "unset it"}}
	}
	return nil
}

// pluginTurnedOff names the entry, such as "-gitlatch", that has the last word against the plugin.
func (s *Survey) pluginTurnedOff(r Registration) (where string) {
	for _, l := range s.layers {
		if r.Scope == runtimes.Managed && l.Scope != runtimes.Managed {
			continue
		}
		for _, key := range []string{"plugin", "plugins"} {
			for _, entry := range as[[]string](l.Get(key)) {
				switch entry {
				case "-gitlatch", "-*":
					where = fmt.Sprintf("%s in %s lists %q", key, l.Path, entry)
				case "gitlatch", "*":
					where = ""
				}
			}
		}
	}
	return where
}
