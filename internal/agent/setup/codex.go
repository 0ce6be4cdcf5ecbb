package setup

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/agent/setup/settings"
)

// Codex skips a hook, without a word, unless the user's config holds the hash of its definition.
// It also starts commands from a login shell, where Debian's /etc/profile drops the shim from PATH.
const (
	codexConfig = "config.toml"
	loginShell  = "allow_login_shell"
)

// trustKey names a handler by its place.
func (t Target) trustKey(r Registration) string {
	return fmt.Sprintf("%s%d:%d", t.trustPrefix(r.Layer), r.group, r.index)
}

// trustPrefix resolves links as Codex does: in $CODEX_HOME, and nowhere else.
func (t Target) trustPrefix(at runtimes.Layer) string {
	folder, name := filepath.Split(at.Path)
	if real, err := filepath.EvalSymlinks(folder); err == nil && at.Scope == runtimes.User && t.Env.Get(t.User.Variable) != "" {
		folder = real
	}
	return filepath.Join(folder, name) + ":pre_tool_use:"
}

// trustHash covers the handler with its defaults filled in, as JSON with sorted keys (Codex 0.177).
func trustHash(r Registration) string {
	handler := map[string]any{"async": false, "timeout": 600}
	for _, name := range []string{"type", "command", "timeout", "async", "statusMessage", "onFailure"} {
		if r.fields[name] != nil {
			handler[name] = r.fields[name]
		}
	}
	identity := map[string]any{"event_name": "pre_tool_use", "hooks": []any{handler}}
	if r.Matcher != "" {
		identity["matcher"] = r.Matcher
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(settings.Encode(identity)))
}

func isUsers(l layer) bool { return l.Scope == runtimes.User }

func (s *Survey) trustFaults(r Registration) []Fault {
	if r.Scope == runtimes.Managed {
		return nil
	}
	var faults []Fault
	if hash, _ := s.setting(isUsers, "hooks", "state", s.trustKey(r), "trusted_hash"); hash != trustHash(r) {
		faults = append(faults, Fault{"it is registered but not trusted, so Codex skips it", s.SetupLine(r.Scope)})
	}
	if enabled, path := s.setting(isUsers, "hooks", "state", s.trustKey(r), "enabled"); enabled == false {
		faults = append(faults, Fault{"it is turned off in " + path, "turn it on with /hooks in Codex"})
	}
	own, _ := s.setting(isUsers, "projects", s.Site.Project, "trust_level")
	main, _ := s.setting(isUsers, "projects", s.Main, "trust_level")
	if r.Scope == runtimes.Project && cmp.Or(as[string](own), as[string](main)) != "trusted" {
		faults = append(faults, Fault{"Codex does not trust this project, so it loads none of its hooks",
			"start Codex here and trust the project, or use: " + s.SetupLine(runtimes.User)})
	}
	return faults
}

// UsesLoginShell reports whether the runtime's commands get a login shell's PATH, and not its own.
func (s *Survey) UsesLoginShell() bool {
	allowed, _ := s.setting(anyLayer, loginShell)
	return s.TrustsHooks && allowed != false
}

// setDefault leaves a key alone that the file's owner has decided.
func setDefault(doc *settings.TOML, value any, keys ...string) error {
	if tree, err := doc.Tree(); err != nil || tree.Get(keys...) != nil {
		return err
	}
	return doc.Set(value, keys...)
}

// codexConfigs trusts the hook that the plan registers, and keeps Codex from the login shell.
func (p *Plan) codexConfigs(hooks *settings.File) error {
	at := runtimes.Layer{Path: hooks.Path, Scope: p.scope}
	err := p.editTOML(filepath.Join(p.Folder(p.scope, p.Site), codexConfig), func(doc *settings.TOML) error {
		if p.remove {
			doc.Withdraw(func(key []string) bool { return key[0] == loginShell })
			return nil
		}
		return setDefault(doc, false, loginShell)
	})
	if err != nil || p.scope == runtimes.Managed {
		return err
	}
	tree, err := p.decode(hooks)
	if err != nil {
		return err
	}
	folder := p.Folder(runtimes.User, p.Site)
	if folder == "" {
		return errNoHome
	}
	return p.editTOML(filepath.Join(folder, codexConfig), func(doc *settings.TOML) error {
		doc.Withdraw(func(key []string) bool { return len(key) == 4 && strings.HasPrefix(key[2], p.trustPrefix(at)) })
		all := p.registrations(at, tree)
		if i := slices.IndexFunc(all, Registration.Ours); i >= 0 {
			return doc.Set(trustHash(all[i]), "hooks", "state", p.trustKey(all[i]), "trusted_hash")
		}
		return nil
	})
}

// requirements registers a hook that needs no trust, and that users cannot turn off.
func (p *Plan) requirements(doc *settings.TOML) error {
	doc.Withdraw(func([]string) bool { return true })
	if p.remove {
		return nil
	}
	event := p.Events[0]
	return cmp.Or(
		setDefault(doc, true, "features", "hooks"),
		doc.Append(map[string]any{"matcher": event.Matcher()}, "hooks", event.Name),
		doc.Append(as[map[string]any](p.handler()), "hooks", event.Name, "hooks"),
	)
}
