package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
)

func undoCommand() *cli.Command {
	return &cli.Command{
		Name:      "undo",
		Usage:     "restore the work that a git command discarded",
		ArgsUsage: "[ID]",
		Description: "Without an ID it restores this checkout's latest snapshot, and each time after that the one before. Whatever it would overwrite is saved first.\n\n" +
			"Example:\n   gitlatch undo --list",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "list", Usage: "show this repository's snapshots, newest first"},
			&cli.BoolFlag{Name: "drop", Usage: "delete the snapshot ID, or without one all of them"},
		},
		Before: atMost(1),
		Action: undo,
	}
}

func undo(c *cli.Context) error {
	s, call, err := repoHere()
	if err != nil {
		return err
	}
	store := shim.Snapshots(call)
	if c.Bool("list") {
		store.Tidy()
	}
	chosen, err := store.List()
	if c.Args().Present() {
		var one snapshot.Snapshot
		one, err = store.Find(c.Args().First())
		if err != nil && (one.ID == "" || !c.Bool("drop")) {
			return err
		}
		chosen = []snapshot.Snapshot{one}
	} else if err != nil && (c.Bool("list") || c.Bool("drop")) {
		warn(err.Error())
	} else if err != nil {
		return fmt.Errorf("cannot tell which snapshot is the latest, so name one: %w", err)
	}
	if c.Bool("list") {
		return listSnapshots(chosen)
	}
	record := recordHere(call)
	if c.Bool("drop") {
		err = dropSnapshots(chosen)
	} else {
		one, found := snapshot.Next(chosen, call.Repo().Root())
		if c.Args().Present() {
			one, found = chosen[0], true
		}
		if !found {
			return cli.Exit("this checkout has no snapshot left to restore; gitlatch undo --list shows all of the repository's", 1)
		}
		record.Snapshot = one.ID
		record.Notes, err = store.Undo(one, record.ID)
		if err == nil {
			printf("restored %s, from before: %s", one.Summary, one.Command)
		}
		for _, note := range record.Notes {
			printf("%s", note)
		}
	}
	if problem := s.Log().Write(record); problem != nil {
		warn(problem.Error())
	}
	return err
}

func listSnapshots(all []snapshot.Snapshot) error {
	if len(all) == 0 {
		printf("this repository has no snapshots")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tTIME\tSIZE\tCHECKOUT\tCOMMAND\tSAVED")
	for _, one := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.60s\t%s\n", text.Escape(one.ID), one.Time.Local().Format(time.DateTime), size(one.Size),
			text.Escape(one.Checkout), text.Escape(one.Command), text.Escape(one.Summary))
	}
	return table.Flush()
}

func dropSnapshots(all []snapshot.Snapshot) (err error) {
	var freed int64
	for _, one := range all {
		freed, err = freed+one.Size, errors.Join(err, one.Drop())
	}
	if err == nil {
		printf("dropped %s, %s", text.Count(len(all), "snapshot"), size(freed))
	}
	return err
}

func size(bytes int64) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%d kB", cmp.Or((bytes+1023)>>10, 1))
}
