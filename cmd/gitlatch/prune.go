package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/retention"
)

func pruneCommand() *cli.Command {
	return &cli.Command{
		Name:  "prune",
		Usage: "hold the log to the policy's age and size",
		Description: "The first call of each day starts this in the background. Past the size limit, read-only calls\n" +
			"go first and whole days last. Today's file stays as it is.\n\nExample:\n   gitlatch prune",
		Before: atMost(0),
		Action: func(*cli.Context) error { return prune() },
	}
}

func prune() error {
	s, err := load()
	if err != nil {
		return err
	}
	here, _ := os.Getwd()
	cuts, err := retention.Prune(s.Install.LogDir, s.Policy.Log.Retention, time.Now())
	record := audit.New(audit.SourceCLI, []string{"gitlatch", "prune"}, here, os.Getenv)
	for _, cut := range cuts {
		note := fmt.Sprintf("%s: %s (%d kB)", filepath.Base(cut.File), cut.What, (cut.Freed+1023)>>10)
		record.Notes = append(record.Notes, note)
		printf("%s", note)
	}
	if err != nil { // in the background, nobody reads stderr
		record.Notes = append(record.Notes, err.Error())
	}
	if len(record.Notes) == 0 {
		printf("nothing to prune")
		return nil
	}
	return errors.Join(err, s.Log().Write(record))
}
