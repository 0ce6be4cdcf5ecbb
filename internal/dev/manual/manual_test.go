package main

import (
	"errors"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// The installed pages are tested in cmd/gitlatch, which knows the commands.

func TestPolicyPage_findsNestedTables(t *testing.T) {
	var p page
	err := policyPage(&p, []byte(`{
		"properties": {
			"guards": {"$ref": "#/definitions/guards"},
			"people": {"properties": {
				"guards": {"$ref": "#/definitions/guards", "description": "For people."},
				"hours": {"properties": {"from": {"type": "integer", "default": 9, "description": ".5 is half past."}}},
				"team": {"type": "array", "items": {"$ref": "#/definitions/team"}}}}},
		"definitions": {
			"guards": {"properties": {"tamper": {"enum": ["refuse", "observe"]}}},
			"team": {"required": ["names"], "properties": {"names": {"type": "array", "items": {"type": "string"}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	testbed.Contains(t, p.String(), ".SS [people.guards]\nFor people. The keys are those of [guards].\n",
		".SS [people.hours]\n.TP\n.B from = integer\n\\&.5 is half past. Default: 9.\n",
		".SS [[people.team]]\n.TP\n.B names = [string, ...]\n Required.\n")
	if count := strings.Count(p.String(), "tamper"); count != 1 {
		t.Errorf("the guards are listed %d times:\n%s", count, &p)
	}
}

func TestCommandPage_followsTheListsOfCommands(t *testing.T) {
	helps := map[string]string{
		"--help":     "NAME:\n   gitlatch - top\n\nUSAGE:\n   gitlatch COMMAND\n\nCOMMANDS:\n   a, b     first\n   help, h  help\n",
		"a --help":   "NAME:\n   gitlatch a - first\n\nUSAGE:\n   gitlatch a [command options]\n\nCOMMANDS:\n   c  inner\n",
		"a c --help": "NAME:\n   gitlatch a c - inner\n\nUSAGE:\n   gitlatch a c [command options] ID\n\nOPTIONS:\n   --n N    so many\n",
	}
	ask := func(args ...string) (string, error) {
		text, ok := helps[strings.Join(args, " ")]
		if !ok {
			return "", errors.New("no such command")
		}
		return text, nil
	}
	var p page
	if err := commandPage(&p, ask); err != nil {
		t.Fatal(err)
	}
	testbed.Contains(t, p.String(), ".SS a\nfirst\n.SS a c ID\ninner\n.TP\n.B \\-\\-n N\nso many\n")

	helps["a c --help"] = "Usage: in another layout"
	if commandPage(&p, ask) == nil {
		t.Error("a help that cannot be read gave a page")
	}
}
