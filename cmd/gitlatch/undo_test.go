package main

import (
	"testing"

	"gitlatch/internal/dev/testbed"
)

func TestUndo_afterAnAllowedDiscard(t *testing.T) {
	b := testbed.New(t)
	b.Policy("guards.discard = 'refuse'")
	event := eventOf(b.Refused("git reset --hard", "taken back"))
	b.OK(atTerminal(t, "yes", "gitlatch allow "+event))
	testbed.Contains(t, b.OK("git reset --hard; git diff --quiet HEAD").Stderr, "gitlatch: saved the changes to a.txt")
	b.OK("gitlatch undo; grep 2 a.txt")
	b.Refused("git reset --hard", "taken back")
}

func TestUndo_theRuntimeHookHoldsNothing(t *testing.T) {
	b := testbed.New(t)
	b.Stdin = `{"session_id":"s","cwd":"` + b.Repo + `","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"git reset --hard"}}`
	b.OK("gitlatch hook claude; grep 2 a.txt; test ! -e .git/gitlatch/snapshots")
}
