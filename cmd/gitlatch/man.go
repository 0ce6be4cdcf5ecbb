package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/urfave/cli/v2"

	"gitlatch/config"
	"gitlatch/internal/audit"
)

// manCommand is for scripts/build. It writes roff itself, because the library's way there
// leads through a Markdown parser that would slow the start of every command.
func manCommand() *cli.Command {
	return &cli.Command{
		Name:      "man",
		Hidden:    true,
		Usage:     "print the manual page of the command (1) or of the policy (5)",
		ArgsUsage: "1|5",
		Before:    atMost(1),
		Action: func(c *cli.Context) error {
			switch c.Args().First() {
			case "1":
				commandPage(c.App)
				return nil
			case "5":
				return policyPage()
			}
			return errors.New("name a section, as in: gitlatch man 1")
		},
	}
}

func commandPage(app *cli.App) {
	title("gitlatch", 1, app.Usage)
	request("SH", "SYNOPSIS", "gitlatch COMMAND [options]")
	request("SH", "DESCRIPTION", "gitlatch puts a program named git, the shim, ahead of real git on PATH. "+
		"The shim refuses or strips whatever would skip a hook, logs the call, and then becomes real git. "+
		"The gitlatch command manages an installation and reads its log.")
	describe(appExample, app.VisibleFlags())
	request("SH", "COMMANDS")
	for _, command := range app.VisibleCommands() {
		request("SS", strings.TrimSpace(command.Name+" "+command.ArgsUsage), command.Usage)
		describe(command.Description, command.VisibleFlags())
	}
	request("SH", "EXIT STATUS", "0 is success, 1 a refusal or a failed check, and 2 any other error. "+
		"The shim exits with 1 when it refuses, with 127 when it cannot start git, and otherwise as git does.")
	request("SH", "SEE ALSO", "gitlatch.toml(5), githooks(5)")
}

// describe prints a help text. Its indented lines are commands, and stay as they are.
func describe(description string, flags []cli.Flag) {
	for _, flag := range flags {
		names, usage, _ := strings.Cut(flag.String(), "\t")
		item(names, usage)
	}
	for paragraph := range strings.SplitSeq(description, "\n\n") {
		if strings.HasPrefix(paragraph, " ") || strings.Contains(paragraph, "\n ") {
			verbatim(paragraph)
		} else if paragraph != "" {
			request("PP", "", paragraph)
		}
	}
}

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

func policyPage() error {
	var top schema
	if err := json.Unmarshal(config.Schema, &top); err != nil {
		return err
	}
	title("gitlatch.toml", 5, "the policy of gitlatch")
	request("SH", "DESCRIPTION", top.Description, "gitlatch policy checks the files, and prints each setting with the file that set it.")
	request("SH", "SETTINGS")
	top.describeKeys(&top)
	request("SH", "EXAMPLE", "Strip a flag that would skip a hook, and ban git stash:")
	example, err := toml.Marshal(top.Examples[0])
	verbatim(strings.TrimSpace(string(example)))
	request("SH", "FILES")
	item("/etc/gitlatch/policy.toml", "A system installation's policy.")
	item("~/.config/gitlatch/policy.toml", "A user's installation's policy.")
	item("DIR/etc/gitlatch/policy.toml", "The policy of an installation with --prefix DIR.")
	item(config.RepoFile, "A repository's policy, at the top of its work tree.")
	request("SH", "SEE ALSO", "gitlatch(1)")
	return err
}

// describeKeys prints a table's plain keys and then, as TOML orders them, its tables.
func (top *schema) describeKeys(table *schema) {
	var sections []func()
	for _, name := range slices.Sorted(maps.Keys(table.Properties)) {
		key := table.Properties[name]
		key = cmp.Or(top.Definitions[strings.TrimPrefix(key.Ref, "#/definitions/")], key)
		inner, header := key, "["+name+"]"
		if key.Items != nil {
			inner, header = key.Items, "["+header+"]"
		}
		switch {
		case inner.Properties != nil && table == top:
			sections = append(sections, func() { request("SS", header, key.Description); top.describeKeys(inner) })
		case inner.Properties != nil:
			item(name+" = table", "As in "+header+".")
		case slices.Contains(table.Required, name):
			item(name+" = "+key.values(), key.Description+" Required.")
		case key.Default != nil:
			item(name+" = "+key.values(), key.Description+" Default: "+string(key.Default)+".")
		default:
			item(name+" = "+key.values(), key.Description)
		}
	}
	for _, section := range sections {
		section()
	}
}

func (s *schema) values() string {
	switch {
	case s.Enum != nil:
		return `"` + strings.Join(s.Enum, `" | "`) + `"`
	case s.Items != nil:
		return "[" + s.Items.values() + ", ...]"
	}
	return s.Type
}

func title(name string, section int, summary string) {
	fmt.Printf(".TH %s %d \"\" \"gitlatch %s\"\n", strings.ToUpper(name), section, audit.Release)
	request("SH", "NAME", name+" - "+summary)
}

func item(term, meaning string) {
	request("TP", "")
	request("B", term, meaning)
}

func verbatim(lines string) {
	request("PP", "")
	request("nf", "", lines)
	request("fi", "")
}

// request prints a roff request, and then text in which nothing is taken for one.
func request(name, argument string, texts ...string) {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace
	fmt.Println(strings.TrimSpace("." + name + " " + escape(argument)))
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		if strings.HasPrefix(line, ".") {
			fmt.Print(`\&`)
		}
		fmt.Println(escape(strings.TrimSuffix(line, "\n")))
	}
}
