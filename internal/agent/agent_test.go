package agent_test

import (
	"testing"

	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestOnlyAnAgentsOwnMarkersNameIt(t *testing.T) {
	b := testbed.New(t)
	for env, want := range map[string]string{
		"CLAUDECODE=1": "",
		"CURSOR_TRACE_ID=1 CURSOR_EXTENSION_HOST_ROLE=user":      "",
		"REPL_ID=1 GOOSE_PROVIDER=x TERM_PROGRAM=vscode AGENT=7": "",
		"CLAUDECODE=1 CLAUDE_CODE_CHILD_SESSION=1":               "claude",
		"CURSOR_EXTENSION_HOST_ROLE=agent-exec":                  "cursor",
		"AI_AGENT=github_copilot_vscode_agent":                   "vscode",
		"CLAUDECODE=1 COPILOT_AGENT=1":                           "vscode",
		"CLAUDECODE=1 AGENT=amp":                                 "amp",
		"GROK_SESSION_ID=g":                                      "grok",
		"PI_CODING_AGENT=true":                                   "pi",
		"ANTIGRAVITY_AGENT=1":                                    "antigravity",
		"AUGMENT_AGENT=1":                                        "augment",
	} {
		b.OK(env + " git version")
		if got := b.Logged("pass", "").Agent; got != want {
			t.Errorf("%s is logged as %q, want %q", env, got, want)
		}
	}
}
