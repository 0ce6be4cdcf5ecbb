package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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
		Description:     "Runs nothing, changes nothing and makes no connection: it judges a push by what was last fetched, and runs no hook.\n\nExample:\n   gitlatch explain -- git commit -anm wip",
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
	request := requestHere(args...)
	request.Preview = true
	ruling := s.Judge(request)
	var record audit.Record
	ruling.Describe(&record)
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
		fmt.Print("git gets: nothing\n\n", ruling.Message())
		return nil
	}
	printf("git gets: %s", text.Command(ruling.GitCall()...))
	for _, entry := range ruling.Call.Env {
		if !slices.Contains(request.Env, entry) {
			printf("with: %s", audit.Redact(entry))
		}
	}
	for _, entry := range request.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, kept := ruling.Call.Env.Lookup(name); !kept {
			printf("without: %s", name)
		}
	}
	printf("real git: %s", ruling.Facts.Git.Path)
	return nil
}
