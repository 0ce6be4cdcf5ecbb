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
)

//go:embed opencode.js
var pluginTemplate string

func isPlugin(path string) bool { return filepath.Ext(path) == ".js" }

func (t Target) pluginSource() string {
	return strings.NewReplacer("GITLATCH_PATH", runtimes.Quote(t.CLI), "TIMEOUT_MS", fmt.Sprint(runtimes.Timeout.Milliseconds())).Replace(pluginTemplate)
}

// An administrator's folder is not searched for plugins, so its config names the file.
func pluginConfig(plugin string) (path, entry string) {
	return filepath.Join(filepath.Dir(plugin), "opencode.json"), (&url.URL{Scheme: "file", Path: plugin}).String()
}

func (p *Plan) plugin(file *settings.File) error {
	if firstLine, _, _ := strings.Cut(pluginTemplate, "\n"); file.Before != "" && !strings.Contains(file.Before, firstLine) {
		return fmt.Errorf("%s was not written by gitlatch: move it away", file.Path)
	}
	if file.After = p.pluginSource(); p.remove {
		file.After = ""
	}
	if p.scope != runtimes.Managed {
		return nil
	}
	path, entry := pluginConfig(file.Path)
	return p.editJSON(path, func(doc *settings.JSON) error {
		switch i := slices.Index(as[[]string](doc.Tree().Get("plugin")), entry); {
		case i < 0 && !p.remove:
			return doc.Set(entry, "plugin", -1)
		case i >= 0 && p.remove:
			deleteUpwards(doc, "plugin", i)
		}
		return nil
	})
}

func (s *Survey) pluginFaults(r Registration) []Fault {
	if strings.ReplaceAll(as[string](r.fields["source"]), "\r\n", "\n") != s.pluginSource() {
		return []Fault{{"it is not the plugin that this installation writes", s.SetupLine(r.Scope)}}
	}
	path, entry := pluginConfig(r.Path)
	if listed, _ := s.setting(anyLayer, "plugin"); r.Scope == runtimes.Managed && !slices.Contains(as[[]string](listed), entry) {
		return []Fault{{path + " does not list it", s.SetupLine(r.Scope)}}
	}
	return nil
}
