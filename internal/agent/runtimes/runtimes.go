// Package runtimes speaks the pre-tool hook protocols of agent runtimes. Each runtime is a row of facts.
package runtimes

import (
	"fmt"
	"strings"
	"time"
)

// Deadline is how long the hook works before it blocks. Timeout is how long a runtime is told
// to wait: its own limit must not come first, since most runtimes then let the call run.
const (
	Deadline = 8 * time.Second
	Timeout  = 30 * time.Second
)

// Runtime is what gitlatch knows about an agent runtime.
type Runtime struct {
	Name     string
	Programs []string

	User, Project, Managed Place
	// These say whether it loads JSON settings that have them.
	Comments, TrailingCommas, ByteOrderMark bool
	OffSwitches                             []OffSwitch

	Events []Event
	// Grouped means that handlers stand in groups, each with a matcher, and not each on its own.
	Grouped bool
	// Versioned means that a hooks file must say "version": 1.
	Versioned bool
	// Handler is what setup registers, less the command line.
	Handler     Handler
	TimeoutUnit time.Duration
	// ByPlugin means that it has no command hooks, so a plugin starts gitlatch.
	ByPlugin bool
	// TrustsHooks means that it skips each hook whose hash the user has not recorded.
	TrustsHooks bool
	// TrustsFolders means that it skips a project's hooks unless the user's config lists its folder.
	TrustsFolders bool
	// HereDocument means that Cursor's CLI runs its hooks too, and appends the payload to their line.
	HereDocument bool

	// Sample is its payload for a shell tool. DIR and COMMAND stand for JSON strings.
	Sample string
	// Neutral and Deny go to stdout. REASON stands for a JSON string. A denial is also
	// exit status 2 with the reason on stderr, the one form that every runtime honours.
	Neutral, Deny string
}

// Event is a moment before tools run.
type Event struct {
	Name  string
	Tools []string // the shell first; none: the event is for shell commands alone, and takes no matcher
	MCP   string   // a pattern for the tools of MCP servers, which may run commands too
}

// Handler is one registered hook, with the fields of every runtime's dialect.
type Handler struct {
	Name       string  `json:"name,omitempty"`
	Type       string  `json:"type,omitempty"`
	Matcher    string  `json:"matcher,omitempty"`
	Command    string  `json:"command,omitempty"`
	Bash       string  `json:"bash,omitempty"`
	Timeout    float64 `json:"timeout,omitempty"`
	TimeoutSec float64 `json:"timeoutSec,omitempty"`
	Async      bool    `json:"async,omitempty"`
	OnFailure  string  `json:"onFailure,omitempty"`
	FailClosed bool    `json:"failClosed,omitempty"`
}

// OffSwitch is a setting that silences hooks while it has Value.
type OffSwitch struct {
	Key   string // dotted
	Value bool
	// SparesManaged means that only an administrator's copy reaches an administrator's hooks.
	SparesManaged bool
	// AgainstOthers means that only an administrator can set it, against everyone else's hooks.
	AgainstOthers bool
}

const timeoutSeconds = float64(Timeout / time.Second)

// All lists the runtimes.
var All = []Runtime{
	{
		Name: "claude", Programs: []string{"claude"},
		User:          Place{Folder: ".claude", Variable: "CLAUDE_CONFIG_DIR", Files: []string{"settings.json"}},
		Project:       Place{Folder: ".claude", OnlyAtStart: true, Files: []string{"settings.json", "settings.local.json"}},
		Managed:       Place{Folder: "/etc/claude-code", MacFolder: "ClaudeCode", Files: []string{"managed-settings.json", "managed-settings.d/*.json"}},
		ByteOrderMark: true,
		OffSwitches:   []OffSwitch{{Key: "disableAllHooks", Value: true, SparesManaged: true}, {Key: "allowManagedHooksOnly", Value: true, AgainstOthers: true}},
		Events:        []Event{{"PreToolUse", []string{"Bash", "PowerShell", "Monitor", "Write", "Edit", "MultiEdit"}, "mcp__.*"}},
		Grouped:       true, HereDocument: true,
		Handler: Handler{Type: "command", Timeout: timeoutSeconds, OnFailure: "block"}, TimeoutUnit: time.Second,
		Sample: `{"session_id":"trial","cwd":DIR,"permission_mode":"default","hook_event_name":"PreToolUse",` +
			`"tool_name":"Bash","tool_input":{"command":COMMAND},"tool_use_id":"trial"}`,
	},
	{
		Name: "codex", Programs: []string{"codex"},
		User:        Place{Folder: ".codex", Variable: "CODEX_HOME", Files: []string{"hooks.json", "config.toml"}},
		Project:     Place{Folder: ".codex", FromMain: true, Files: []string{"hooks.json", "config.toml"}},
		Managed:     Place{Folder: "/etc/codex", Files: []string{"requirements.toml", "managed_config.toml"}, Defaults: []string{"config.toml", "hooks.json"}},
		OffSwitches: []OffSwitch{{Key: "features.hooks"}, {Key: "features.codex_hooks"}, {Key: "allow_managed_hooks_only", Value: true, AgainstOthers: true}},
		Events:      []Event{{"PreToolUse", []string{"Bash", "apply_patch"}, "mcp__.*"}},
		Grouped:     true, TrustsHooks: true,
		Handler: Handler{Type: "command", Timeout: timeoutSeconds, OnFailure: "block"}, TimeoutUnit: time.Second,
		Sample: `{"session_id":"trial","turn_id":"trial","cwd":DIR,"hook_event_name":"PreToolUse","permission_mode":"default",` +
			`"tool_name":"Bash","tool_input":{"command":COMMAND},"tool_use_id":"trial"}`,
	},
	{
		Name: "gemini", Programs: []string{"gemini"},
		User:        Place{Folder: ".gemini", HomeVariable: "GEMINI_CLI_HOME", Files: []string{"settings.json"}},
		Project:     Place{Folder: ".gemini", OnlyAtStart: true, Files: []string{"settings.json"}},
		Managed:     Place{Folder: "/etc/gemini-cli", MacFolder: "GeminiCli", FileVariable: "GEMINI_CLI_SYSTEM_SETTINGS_PATH", Files: []string{"settings.json"}, Defaults: []string{"system-defaults.json"}},
		Comments:    true,
		OffSwitches: []OffSwitch{{Key: "hooksConfig.enabled"}},
		Events:      []Event{{"BeforeTool", []string{"run_shell_command", "write_file", "replace"}, "mcp_.*"}},
		Grouped:     true,
		Handler:     Handler{Name: "gitlatch", Type: "command", Timeout: 1000 * timeoutSeconds}, TimeoutUnit: time.Millisecond,
		Sample: `{"session_id":"trial","cwd":DIR,"hook_event_name":"BeforeTool","timestamp":"2000-01-01T00:00:00.000Z",` +
			`"tool_name":"run_shell_command","tool_input":{"command":COMMAND}}`,
	},
	{
		Name: "cursor", Programs: []string{"cursor", "cursor-agent"},
		User:     Place{Folder: ".cursor", Files: []string{"hooks.json"}},
		Project:  Place{Folder: ".cursor", Files: []string{"hooks.json"}},
		Managed:  Place{Folder: "/etc/cursor", MacFolder: "Cursor", Files: []string{"hooks.json"}},
		Comments: true, ByteOrderMark: true,
		Events:    []Event{{Name: "beforeShellExecution"}, {"preToolUse", []string{"Write", "StrReplace", "ApplyPatch", "Delete"}, "MCP:.*"}},
		Versioned: true, HereDocument: true,
		Handler: Handler{Timeout: timeoutSeconds, FailClosed: true}, TimeoutUnit: time.Second,
		Sample:  `{"conversation_id":"trial","cursor_version":"0","hook_event_name":"beforeShellExecution","workspace_roots":[DIR],"cwd":DIR,"command":COMMAND}`,
		Neutral: "{}", // under failClosed, silence blocks
		Deny:    `{"permission":"deny","agent_message":REASON,"user_message":REASON}`,
	},
	{
		Name: "copilot", Programs: []string{"copilot"},
		User: Place{Folder: ".copilot", Variable: "COPILOT_HOME", Files: []string{"hooks/gitlatch.json", "hooks/*.json", "config.json", "settings.json"}},
		Project: Place{Files: []string{".github/hooks/gitlatch.json", ".github/hooks/*.json", ".claude/settings.json", ".claude/settings.local.json",
			".github/copilot/settings.json", ".github/copilot/settings.local.json"}},
		Managed:  Place{Folder: "/etc/github-copilot", Files: []string{"policy.d/gitlatch.json", "policy.d/*.json"}},
		Comments: true, ByteOrderMark: true,
		OffSwitches: []OffSwitch{{Key: "disableAllHooks", Value: true, SparesManaged: true}},
		Events:      []Event{{"preToolUse", []string{"bash", "create", "edit", "str_replace_editor", "apply_patch"}, ".*-.*"}},
		Versioned:   true, TrustsFolders: true,
		Handler: Handler{Type: "command", TimeoutSec: timeoutSeconds}, TimeoutUnit: time.Second,
		Sample: `{"sessionId":"trial","timestamp":0,"cwd":DIR,"toolName":"bash","toolArgs":{"command":COMMAND}}`,
		Deny:   `{"permissionDecision":"deny","permissionDecisionReason":REASON}`,
	},
	{
		Name: "opencode", Programs: []string{"opencode"},
		User:     Place{Folder: "opencode", HomeVariable: "XDG_CONFIG_HOME", Home: ".config", Files: []string{"plugins/gitlatch.js", "opencode.json", "opencode.jsonc"}},
		Project:  Place{Upwards: true, Files: []string{".opencode/plugins/gitlatch.js", "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}},
		Managed:  Place{Folder: "/etc/opencode", MacFolder: "opencode", Files: []string{"gitlatch/index.js", "gitlatch.js", "opencode.json", "opencode.jsonc"}},
		Comments: true, TrailingCommas: true, ByteOrderMark: true, ByPlugin: true,
		Sample: `{"session_id":"trial","cwd":DIR,"tool_name":"bash","tool_input":{"command":COMMAND}}`,
	},
}

// Guests have no setup of their own. They load the settings of Claude, Cursor or Copilot.
var (
	vsCode = Runtime{Name: "vscode"}
	grok   = Runtime{Name: "grok", Deny: `{"decision":"deny","reason":REASON}`}
)

// Names lists the runtimes' names.
func Names() []string {
	names := make([]string, len(All))
	for i := range All {
		names[i] = All[i].Name
	}
	return names
}

// Named returns a runtime.
func Named(name string) (*Runtime, error) {
	for i := range All {
		if All[i].Name == name {
			return &All[i], nil
		}
	}
	return nil, fmt.Errorf("there is no runtime %q: choose from %s", name, strings.Join(Names(), ", "))
}

// Payload returns what the runtime sends before it runs a shell command in dir.
func (r *Runtime) Payload(dir, command string) string {
	return strings.NewReplacer("DIR", Quote(dir), "COMMAND", Quote(command)).Replace(r.Sample)
}

// Matcher returns the pattern for the event's tools, and for those that commit through a hosting API under any name.
// It is a flat list because Cursor and Copilot translate the names in Claude's settings one by one.
func (e Event) Matcher() string {
	if len(e.Tools) == 0 {
		return ""
	}
	return strings.Join(e.Tools, "|") + "|" + e.MCP + "|.*" + strings.Join(hostedTools, "|.*")
}
