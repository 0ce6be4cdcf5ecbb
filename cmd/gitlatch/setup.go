package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/urfave/cli/v2"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/agent/setup"
	"gitlatch/internal/agent/setup/settings"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
)

func setupCommand() *cli.Command {
	return &cli.Command{
		Name:      "setup",
		Usage:     "register the runtime hook with an agent runtime",
		ArgsUsage: strings.Join(runtimes.Names(), "|"),
		Description: "Keeps everything else in the runtime's settings, and is safe to run twice.\n\n" +
			"Example:\n   gitlatch setup claude --scope user --dry-run",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "scope", Value: string(runtimes.User), Usage: "the `SCOPE` of the settings: user, project, or managed for the whole machine"},
			&cli.BoolFlag{Name: "remove", Usage: "take the hook out again"},
			&cli.BoolFlag{Name: "dry-run", Usage: "show the change, and make none"},
		},
		HideHelpCommand: true,
		Before:          atMost(1),
		Action:          setUp,
	}
}

func setUp(c *cli.Context) error {
	scope, remove := runtimes.Scope(c.String("scope")), c.Bool("remove")
	if !slices.Contains(runtimes.Scopes, scope) {
		return fmt.Errorf("there is no scope %q: choose from user, project, managed", scope)
	}
	runtime, err := runtimes.Named(c.Args().First())
	s, loadErr := shim.Load()
	if err := errors.Join(err, loadErr); err != nil {
		return err
	}
	call := s.Open(requestHere("git"))
	target := setup.Target{Runtime: runtime, Site: runtimes.SiteOf(call), CLI: s.Install.CLI}
	plan, err := target.Plan(scope, remove)
	if err != nil {
		return err
	}
	if c.Bool("dry-run") {
		printDiffs(plan.Files)
		return nil
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	record := recordHere(call)
	for _, file := range plan.Files {
		printf("%s", outcomeFor(file))
		record.Notes = append(record.Notes, outcomeFor(file))
	}
	if err := s.Log().Write(record); err != nil {
		warn("this change is not on record: " + err.Error())
	}
	if !remove {
		advise(target.Survey(), plan.Files[0].Path, scope)
	}
	return nil
}

func outcomeFor(file *settings.File) string {
	switch {
	case !file.Changed():
		return "unchanged: " + file.Path
	case file.After == "" && !file.Shared():
		return "removed: " + file.Path
	}
	return "written: " + file.Path
}

func printDiffs(files []*settings.File) {
	for _, file := range files {
		if !file.Changed() {
			printf("%s", outcomeFor(file))
		}
		// The lines around a change may hold the user's keys.
		for line := range strings.Lines(udiff.Unified(file.Path, file.Path, file.Before, file.After)) {
			printf("%s", strings.ReplaceAll(audit.Redact(strings.TrimRight(line, "\r\n")), "\t", "    "))
		}
	}
}

// advise tells of what would still keep the new hook from running.
func advise(survey *setup.Survey, path string, scope runtimes.Scope) {
	var told []setup.Fault
	for _, r := range survey.Registrations {
		for _, fault := range survey.Faults(r) {
			if r.Ours() && r.Path == path && !slices.Contains(told, fault) {
				warn("the hook is in place, but " + fault.What + "; fix: " + fault.Fix)
				told = append(told, fault)
			}
		}
	}
	if scope == runtimes.Project {
		printf("the hook names %s: where that is missing, it blocks the agent's tools", survey.CLI)
	}
	printf("restart %s, and check with: %s", survey.Name, text.Command("gitlatch", "doctor", "--only", "runtimes"))
}
