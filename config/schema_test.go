package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const schemaAdvice = "id = 'a'\nwhy = 'w'\ninstead = 'i'\n"

func compiledSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("policy.schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("policy.schema.json")
}

// schemaAt follows a table's path, of keys and indexes, through the schema.
func schemaAt(s *jsonschema.Schema, path ...any) *jsonschema.Schema {
	for _, step := range path {
		if key, ok := step.(string); ok {
			s = s.Properties[key]
		} else {
			s, _ = s.Items.(*jsonschema.Schema)
		}
		if s == nil {
			return &jsonschema.Schema{}
		} else if s.Ref != nil {
			s = s.Ref
		}
	}
	return s
}

func TestSchema_hasTheKeysThatTheLoaderReads(t *testing.T) {
	p, err := parse("policy.toml", []byte("[[repo]]\npath = '/a'\n[[rule]]\npattern = 'x'\n"+schemaAdvice+
		"[[command]]\nsubcommand = 'stash'\nid = 'b'\nwhy = 'w'\ninstead = 'i'"), true)
	if err != nil {
		t.Fatal(err)
	}
	schema := compiledSchema(t)
	for _, table := range p.Rules[0].Origin.file.tables {
		want := slices.Compact(slices.Sorted(slices.Values(table.known)))
		if got := slices.Sorted(maps.Keys(schemaAt(schema, table.path...).Properties)); !slices.Equal(got, want) {
			t.Errorf("%v: the schema has %q, the loader reads %q", table.path, got, want)
		}
	}
}

func TestSchema_hasTheModesAndDefaults(t *testing.T) {
	schema := compiledSchema(t)
	for _, guard := range Guards {
		if got, want := fmt.Sprint(schemaAt(schema, "guards", guard.ID).Enum.Values), fmt.Sprintf("%v", guard.Modes); got != want {
			t.Errorf("%s: the schema has %s, want %s", guard.ID, got, want)
		}
	}
	for _, setting := range Default().Settings() {
		var path []any
		for key := range bytes.SplitSeq([]byte(setting.Key), []byte(".")) {
			path = append(path, string(key))
		}
		if path[0] == "people" {
			continue // it shares the definition of guards, whose descriptions give people's defaults
		}
		got := []byte(setting.Value)
		if stated := schemaAt(schema, path...).Default; stated != nil {
			got, _ = json.Marshal(*stated)
		} else if setting.Value != `""` && setting.Value != "[]" {
			got = nil
		}
		if string(got) != setting.Value {
			t.Errorf("%s: the schema's default is %q, want %s", setting.Key, got, setting.Value)
		}
	}
}

func TestSchema_judgesAsTheLoaderDoes(t *testing.T) {
	schema := compiledSchema(t)
	example, err := toml.Marshal(schema.Examples[0])
	if err != nil {
		t.Fatal(err)
	}
	for policy, valid := range map[string]bool{
		"":                                      true,
		string(example):                         true,
		"git = '/usr/bin/git'\nallow = 'never'": true,
		"[log]\nrequired = true\nsyslog = '/dev/log'\nmax_age_days = 0":          true,
		"[branches]\npin_main_checkouts = true\nprotected = ['main']":            true,
		"[[repo]]\npath = '/srv/**'\nguards = { discard = 'refuse' }":            true,
		"[[rule]]\npaths = ['a']\nmode = 'observe'\n" + schemaAdvice:             true,
		"[[command]]\nsubcommand = 'a'\nflags = ['-f']\n" + schemaAdvice:         true,
		"mode = 'observe'\n[people.guards]\ndiscard = 'observe'":                 true,
		"branches.drafts = ['wip/**']\nhooks.skippable = ['a']":                  true,
		"[[repo]]\nremote = 'a/**'\npeople.guards.tamper = 'observe'":            true,
		"[[rule]]\non = 'message'\nunless = 'a'\n" + schemaAdvice:                true,
		"[[rule]]\nmax_size_kb = 1\n" + schemaAdvice:                             true,
		"[[rule]]\nneeds = ['a']\npattern = 'b'\nsecret = true\n" + schemaAdvice: true,

		"mode = 'strip'":                           false,
		"people.allow = 'root'":                    false,
		"[[rule]]\non = 'branch'\n" + schemaAdvice: false,
		"[[rule]]\non = 'branch'\npattern = 'a'\npaths = ['a']\n" + schemaAdvice: false,
		"[[rule]]\nmax_size_kb = 0\n" + schemaAdvice:                             false,
		"[[rule]]\nmax_size_kb = 1\npattern = 'a'\n" + schemaAdvice:              false,
		"git = 'git'":                   false,
		"allow = 'always'":              false,
		"alow = 'never'":                false,
		"[guards]\nplumbing = 'strip'":  false,
		"[log]\nrequired = 'yes'":       false,
		"[snapshots]\nmax_size_mb = -1": false,
		"[branches]\nprotected = 'a'":   false,
		"[[repo]]\nguards = {}":         false,
		"[[rule]]\n" + schemaAdvice:     false,
		"[[command]]\n" + schemaAdvice:  false,
		"[[rule]]\npattern = 'x'\nid = 'a b'\nwhy = 'w'\ninstead = 'i'": false,
		"[[rule]]\npattern = 'x'\nid = 'a'\nwhy = ' '\ninstead = 'i'":   false,
		"[[command]]\nsubcommand = 'a'\nflags = ['f']\n" + schemaAdvice: false,
	} {
		var values map[string]any
		if _, err := toml.Decode(policy, &values); err != nil {
			t.Fatal(err)
		}
		asJSON, _ := json.Marshal(values)
		document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		_, loadErr := parse("policy.toml", []byte(policy), true)
		if schemaErr := schema.Validate(document); (schemaErr == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("want valid = %t for:\n%s\nschema: %v\nloader: %v", valid, policy, schemaErr, loadErr)
		}
	}
}
