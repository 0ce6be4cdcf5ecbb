package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:            "explain",
		Usage:           "print the verdict on a git call, and the call that git would get",
		ArgsUsage:       "-- git [ARGUMENT...]",
		Description:     "Runs nothing and changes nothing.\n\nExample:\n   gitlatch explain -- git commit -anm wip",
		HideHelpCommand: true,
		Action:          func(c *cli.Context) error { return explain(c.Args().Slice()) },
	}
}

func namesGit(args []string) bool {
	return len(args) > 0 && (filepath.Base(args[0]) == "git" || strings.HasPrefix(filepath.Base(args[0]), "git-"))
}

func explain(args []string) error {
	if !namesGit(args) {
		return errors.New("give a git command, as in: gitlatch explain -- git commit -n")
	}
	s, err := shim.Load()
	if err != nil {
		return err
	}
	decision := s.Judge(requestHere(args...))
	var record audit.Record
	decision.Describe(&record)
	printf("verdict: %s", record.Verdict)
	for _, field := range []struct {
		label  string
		values []string
	}{{"rule", record.Rules}, {"found", record.Notes}, {"stripped", record.Stripped}} {
		for _, value := range field.values {
			printf("%s: %s", field.label, value)
		}
	}
	if record.Verdict == audit.Refuse {
		fmt.Print("git gets: nothing\n\n", decision.Message(""))
		return nil
	}
	printf("git gets: %s", text.Command(decision.GitCall()...))
	printf("real git: %s", decision.Call.Git.Path)
	return nil
}
