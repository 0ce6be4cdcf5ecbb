package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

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
			&cli.BoolFlag{Name: "all", Usage: "add the read-only calls that passed to the list"}),
		HideHelpCommand: true,
		Action:          writeReport,
	}
}

func writeReport(c *cli.Context) error {
	s, err := selectRecords(c, c.Args().Slice())
	if err != nil {
		return err
	}
	output := c.String("output")
	if output == "" {
		return errors.New("name the page to write, as in: gitlatch report -o report.html")
	} else if read.Reads(output) {
		return errors.New(output + " is named like a log: -o takes the page to write")
	}
	var page report.Page
	tally := stats.NewTally(&s.filter)
	tally.Visit, tally.All = page.Add, c.Bool("all")
	summary, err := s.summarize(tally)
	if err != nil {
		return err
	}
	html, err := page.HTML(summary, s.describe(c))
	if err != nil {
		return err
	}
	if output == "-" {
		_, err = os.Stdout.Write(html)
		return err
	}
	return writePrivately(output, html)
}

// writePrivately keeps a page as private as the log that it quotes, whatever mode the file had.
func writePrivately(path string, content []byte) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(path, content, 0o600)
}
