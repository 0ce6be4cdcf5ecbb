package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/audit/review/report"
	"gitlatch/internal/audit/review/stats"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:        "report",
		Usage:       "write the log and its counters as one web page",
		ArgsUsage:   "[FILE|FOLDER...]",
		Description: "The page makes no network request.\n" + sourcesHelp + "\n\nExample:\n   gitlatch report --since 1w -o week.html",
		Flags: append(selectionFlags(),
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the page to `FILE`; \"-\" is standard output"},
			&cli.BoolFlag{Name: "all", Usage: "add the read-only calls that passed to the table"}),
		HideHelpCommand: true,
		Action:          writeReport,
	}
}

func writeReport(c *cli.Context) error {
	s, err := selectRecords(c, c.Args().Slice())
	if err != nil {
		return err
	}
	output, all := c.String("output"), c.Bool("all")
	if output == "" {
		return errors.New("name the page to write, as in: gitlatch report -o report.html")
	} else if read.Reads(output) {
		return errors.New(output + " is named like a log: -o takes the page to write")
	}
	var page report.Page
	tally := stats.NewTally(&s.filter)
	summary, err := s.summarize(tally, func(r *audit.Record) {
		if all || !r.Routine() {
			page.Add(r)
		}
	})
	if err != nil {
		return err
	}
	html, err := page.HTML(tally, summary)
	if err != nil {
		return err
	}
	if output == "-" {
		_, err = os.Stdout.Write(html)
		return err
	}
	return os.WriteFile(output, html, 0o600) // as private as the log that it quotes
}
