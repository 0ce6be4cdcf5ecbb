package main

import (
	"fmt"
	"slices"
	"strings"
)

// asker runs gitlatch, and returns what it printed.
type asker func(args ...string) (string, error)

func commandPage(p *page, ask asker) error {
	top, err := readHelp(ask, nil)
	if err != nil {
		return err
	}
	p.title("gitlatch", 1, top.summary)
	p.request("SH", "SYNOPSIS", top.usage)
	p.request("SH", "DESCRIPTION", "gitlatch puts a program named git, the shim, ahead of real git on PATH. "+
		"The shim strips or refuses whatever would skip a hook, logs the call, and then runs real git. "+
		"The gitlatch command manages an installation and reads its log.")
	top.describe(p)
	p.request("SH", "COMMANDS")
	for _, command := range top.commands {
		command.describeCommand(p)
	}
	p.request("SH", "EXIT STATUS", "0 is success, 1 a refusal or a failed check, and 2 any other error. "+
		"The shim exits with 1 when it refuses, with 127 when it cannot start git, and otherwise as git does.")
	p.request("SH", "SEE ALSO", "gitlatch.toml(5), githooks(5)")
	return nil
}

// help is what --help says of one command.
type help struct {
	summary, usage      string
	options, paragraphs []string
	commands            []help
}

// readHelp reads the help of a command, and of the commands that it lists.
func readHelp(ask asker, command []string) (help, error) {
	var h help
	args := slices.Concat(command, []string{"--help"})
	text, err := ask(args...)
	if err != nil {
		return h, fmt.Errorf("gitlatch %s: %w", strings.Join(args, " "), err)
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		heading, body, _ := strings.Cut(paragraph, "\n")
		switch heading {
		case "NAME:":
			_, h.summary, _ = strings.Cut(body, " - ")
		case "USAGE:":
			h.usage = strings.TrimSpace(body)
		case "OPTIONS:":
			h.options = strings.Split(body, "\n")
		case "COMMANDS:":
			h.commands, err = readCommands(ask, command, body)
		default:
			h.paragraphs = append(h.paragraphs, paragraph)
		}
		if err != nil {
			return h, err
		}
	}
	if h.summary == "" || h.usage == "" {
		return h, fmt.Errorf("gitlatch %s has no NAME or no USAGE", strings.Join(args, " "))
	}
	return h, nil
}

func readCommands(ask asker, parent []string, table string) ([]help, error) {
	var commands []help
	for row := range strings.Lines(table) {
		names, _ := columns(row)
		name, _, _ := strings.Cut(names, ",")
		if name == "help" {
			continue
		}
		command, err := readHelp(ask, slices.Concat(parent, []string{name}))
		if err != nil {
			return nil, err
		}
		commands = append(commands, command)
	}
	return commands, nil
}

// columns splits a row of the help's tables, whose columns are two spaces or more apart.
func columns(row string) (names, meaning string) {
	names, meaning, _ = strings.Cut(strings.TrimSpace(row), "  ")
	return names, strings.TrimSpace(meaning)
}

func (h help) describeCommand(p *page) {
	heading := strings.NewReplacer("gitlatch ", "", " [command options]", "").Replace(h.usage)
	p.request("SS", heading, h.summary)
	h.options = slices.DeleteFunc(h.options, func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "--help") })
	h.describe(p)
	for _, command := range h.commands {
		command.describeCommand(p)
	}
}

// describe writes the options and the text. Indented lines are commands, and stay as they are.
func (h help) describe(p *page) {
	for _, row := range h.options {
		p.item(columns(row))
	}
	for _, paragraph := range h.paragraphs {
		if strings.Contains("\n"+paragraph, "\n ") {
			p.request("PP", "")
			p.verbatim(paragraph)
		} else {
			p.request("PP", "", paragraph)
		}
	}
}
