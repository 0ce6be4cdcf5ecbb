package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/sys/text"
)

// Fault is a reason why a registered hook would not do its work.
type Fault struct {
	What, Fix string
}

// SetupLine returns the command that registers the hook afresh.
func (t Target) SetupLine(scope runtimes.Scope) string {
	return text.Command("gitlatch", "setup", t.Name, "--scope", string(scope))
}

// Faults returns what the settings alone show to be wrong with a registration.
func (s *Survey) Faults(r Registration) []Fault {
	if s.ByPlugin {
		return s.pluginFaults(r)
	}
	faults := s.silencers(r)
	afresh := func(format string, args ...any) {
		faults = append(faults, Fault{fmt.Sprintf(format, args...), s.SetupLine(r.Scope)})
	}
	if limit := s.timeout(r); limit != 0 && limit <= runtimes.Deadline {
		afresh("its timeout is %s, so the runtime may give up on it before gitlatch's own deadline of %s", limit, runtimes.Deadline)
	}
	if r.Async {
		afresh("it is async, so the tool does not wait for it")
	}
	if s.Handler.Type != "" && s.Grouped && r.Type != s.Handler.Type {
		afresh("its type is not %q", s.Handler.Type)
	}
	// Copilot and Gemini CLI have no such setting, and block by themselves.
	lacksSetting := s.Handler.OnFailure != "" && r.OnFailure != s.Handler.OnFailure || s.Handler.FailClosed && !r.FailClosed
	if lacksSetting && !strings.HasSuffix(strings.TrimSuffix(r.Line(), "'"), failsClosed) {
		afresh("tools would run unchecked if its program went missing")
	}
	if r.Scope == runtimes.Project && s.Runtime.Project.OnlyAtStart && s.Dir != s.Site.Project {
		faults = append(faults, Fault{"it is not loaded when " + s.Name + " starts in this subfolder",
			"start it in " + s.Site.Project + ", or use: " + s.SetupLine(runtimes.User)})
	}
	if s.TrustsHooks {
		faults = append(faults, s.trustFaults(r)...)
	}
	if s.TrustsFolders && r.Scope == runtimes.Project && !s.trustsFolder() {
		faults = append(faults, Fault{s.Name + " does not trust this folder, so under -p it loads none of its hooks",
			"start " + s.Name + " here and have it remember the folder as trusted, or use: " + s.SetupLine(runtimes.User)})
	}
	return faults
}

func (s *Survey) trustsFolder() bool {
	holdsProject := func(folder string) bool {
		real, err := filepath.EvalSymlinks(folder)
		return err == nil && strings.HasPrefix(s.Dir+"/", strings.TrimSuffix(real, "/")+"/")
	}
	listed, _ := s.setting(isUsers, "trustedFolders")
	return s.Env.Get("COPILOT_ALLOW_ALL") == "true" || slices.ContainsFunc(as[[]string](listed), holdsProject)
}

func (s *Survey) silencers(r Registration) []Fault {
	var faults []Fault
	managed := r.Scope == runtimes.Managed
	for _, off := range s.OffSwitches {
		value, path := s.setting(func(l layer) bool {
			switch {
			case off.AgainstOthers:
				return l.Scope == runtimes.Managed && !managed
			case strings.HasSuffix(filepath.Dir(l.Path), "/hooks"): // Copilot's hook files speak for themselves
				return l.Path == r.Path
			}
			return l.Scope == runtimes.Managed || !managed || !off.SparesManaged
		}, strings.Split(off.Key, ".")...)
		if value != off.Value {
			continue
		}
		fault := Fault{fmt.Sprintf("%s is %t in %s, so it never runs", off.Key, off.Value, path), "take that setting out"}
		if off.AgainstOthers {
			fault.Fix = "as root: " + s.SetupLine(runtimes.Managed)
		}
		faults = append(faults, fault)
	}
	for _, l := range s.layers {
		if slices.Contains(as[[]string](l.Get("hooksConfig", "disabled")), cmp.Or(r.Name, r.Line())) {
			faults = append(faults, Fault{"hooksConfig.disabled in " + l.Path + " lists it, so it never runs", "take it off that list"})
		}
	}
	return faults
}

// Matches reports whether a registration is called for a tool.
func (r Registration) Matches(tool string) bool {
	if r.Matcher == "" || r.Matcher == "*" {
		return true
	}
	// Some runtimes match a part of the name. A pattern for the whole name works in all of them.
	matched, _ := regexp.MatchString("^(?:"+r.Matcher+")$", tool)
	return matched
}

// SeesShell reports whether a registration is called for shell commands.
func (t Target) SeesShell(r Registration) bool {
	if t.ByPlugin || len(r.Event.Tools) == 0 {
		return true
	}
	shell := "Shell" // Cursor's, which has an event of its own too
	if first := t.Events[0]; len(first.Tools) > 0 {
		shell = first.Tools[0]
	}
	return r.Matches(shell)
}

// Unseen returns the tools of interest for which none of the registrations is called.
func (t Target) Unseen(registrations []Registration) []string {
	var unseen []string
	for _, event := range t.Events {
		for _, tool := range event.Tools {
			if !slices.ContainsFunc(registrations, func(r Registration) bool { return r.Event.Name == event.Name && r.Matches(tool) }) {
				unseen = append(unseen, tool)
			}
		}
	}
	return unseen
}
