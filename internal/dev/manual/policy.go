package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"gitlatch/config"
)

// schema is as much of JSON Schema as the manual page shows.
type schema struct {
	Ref                     string `json:"$ref"`
	Description, Type       string
	Enum, Required          []string
	Default                 json.RawMessage
	Items                   *schema
	Properties, Definitions map[string]*schema
	Examples                []map[string]any
}

func policyPage(p *page, source []byte) error {
	var top schema
	if err := json.Unmarshal(source, &top); err != nil {
		return err
	}
	p.title("gitlatch.toml", 5, "the policy of gitlatch")
	p.request("SH", "DESCRIPTION", top.Description, "gitlatch policy checks the files, and prints each setting with the file that set it.")
	p.request("SH", "SETTINGS")
	top.describeKeys(p, "", top)
	for _, example := range top.Examples {
		text, err := toml.Marshal(example)
		if err != nil {
			return err
		}
		p.request("SH", "EXAMPLE")
		p.verbatim(strings.TrimSpace(string(text)))
	}
	p.request("SH", "FILES")
	p.item("/etc/gitlatch/policy.toml", "A system installation's policy.")
	p.item("~/.config/gitlatch/policy.toml", "A user's installation's policy.")
	p.item("DIR/etc/gitlatch/policy.toml", "The policy of an installation with --prefix DIR.")
	p.item("policy.d/*.toml", "Beside the installed policy: further files, read after it in the order of their names.")
	p.item(config.RepoFile, "A repository's policy, at the top of its work tree.")
	p.request("SH", "SEE ALSO", "gitlatch(1)")
	return nil
}

// describeKeys writes a table's plain keys and then, as TOML orders them, its tables.
func (top schema) describeKeys(p *page, prefix string, table schema) {
	var tables []string
	for _, name := range slices.Sorted(maps.Keys(table.Properties)) {
		key := top.resolve(table.Properties[name])
		term := name + " = " + key.values()
		switch {
		case key.Properties != nil || key.Items != nil && key.Items.Properties != nil:
			tables = append(tables, name)
		case slices.Contains(table.Required, name):
			p.item(term, key.Description+" Required.")
		case key.Default != nil:
			p.item(term, key.Description+" Default: "+string(key.Default)+".")
		default:
			p.item(term, key.Description)
		}
	}
	for _, name := range tables {
		top.describeTable(p, prefix+name, table.Properties[name])
	}
}

// describeTable lists a shared table's keys only once, where it stands at the top.
func (top schema) describeTable(p *page, path string, key *schema) {
	header := "[" + path + "]"
	table := top.resolve(key)
	shared := strings.TrimPrefix(key.Ref, definitions)
	switch {
	case shared != path && top.Properties[shared] != nil:
		p.request("SS", header, strings.TrimSpace(key.Description+" The keys are those of ["+shared+"]."))
	case table.Items != nil:
		p.request("SS", "["+header+"]", table.Description)
		top.describeKeys(p, path+".", *table.Items)
	default:
		p.request("SS", header, table.Description)
		top.describeKeys(p, path+".", table)
	}
}

const definitions = "#/definitions/"

// resolve follows a key's reference, and that of its items. The key's own description wins.
func (top schema) resolve(key *schema) schema {
	resolved := *cmp.Or(top.Definitions[strings.TrimPrefix(key.Ref, definitions)], key)
	resolved.Description = cmp.Or(key.Description, resolved.Description)
	if resolved.Items != nil {
		resolved.Items = new(top.resolve(resolved.Items))
	}
	return resolved
}

func (s schema) values() string {
	switch {
	case s.Enum != nil:
		return `"` + strings.Join(s.Enum, `" | "`) + `"`
	case s.Items != nil:
		return "[" + s.Items.values() + ", ...]"
	}
	return s.Type
}
