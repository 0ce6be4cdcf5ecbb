// Package agent recognises agent runtimes by the variables that they set. An agent can unset
// them, so they serve to attribute a call and never to exempt one.
package agent

import "strings"

// Identity says which agent made a call. The zero value means none was recognised.
type Identity struct {
	Name    string
	Session string
}

// Claude comes last: other runtimes are often started from its shell and inherit its markers.
// CLAUDECODE is no marker, since Claude's editor extensions set it where people type.
var runtimes = []struct {
	name     string
	markers  []string // NAME, or NAME=VALUE
	sessions []string
}{
	{"codex", []string{"CODEX_THREAD_ID", "CODEX_SANDBOX"}, []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID"}},
	{"gemini", []string{"GEMINI_CLI"}, []string{"GEMINI_SESSION_ID"}},
	{"cursor", []string{"CURSOR_AGENT", "CURSOR_SANDBOX", "CURSOR_EXTENSION_HOST_ROLE=agent-exec"}, []string{"CURSOR_CONVERSATION_ID"}},
	{"copilot", []string{"COPILOT_CLI"}, []string{"COPILOT_AGENT_SESSION_ID"}},
	{"vscode", []string{"COPILOT_AGENT", "AI_AGENT=github_copilot_vscode_agent"}, nil},
	{"opencode", []string{"OPENCODE"}, []string{"OPENCODE_SESSION_ID"}},
	{"grok", nil, []string{"GROK_SESSION_ID"}},
	{"amp", []string{"AGENT=amp"}, nil},
	{"pi", []string{"PI_CODING_AGENT"}, nil},
	{"antigravity", []string{"ANTIGRAVITY_AGENT"}, nil},
	{"augment", []string{"AUGMENT_AGENT"}, nil},
	{"claude", []string{"CLAUDE_CODE_CHILD_SESSION"}, []string{"CLAUDE_CODE_SESSION_ID"}},
}

// Detect reads an identity from an environment.
func Detect(getenv func(string) string) Identity {
	first := func(markers []string) string {
		for _, marker := range markers {
			name, wanted, exact := strings.Cut(marker, "=")
			if value := getenv(name); value != "" && (!exact || value == wanted) {
				return value
			}
		}
		return ""
	}
	for _, runtime := range runtimes {
		session := first(runtime.sessions)
		if session != "" || first(runtime.markers) != "" {
			return Identity{Name: runtime.name, Session: session}
		}
	}
	// AI_AGENT is NAME_VERSION_ROLE, and is all that Claude Code sets on its own git calls.
	name, _, _ := strings.Cut(getenv("AI_AGENT"), "_")
	return Identity{Name: strings.TrimSuffix(name, "-code")}
}
