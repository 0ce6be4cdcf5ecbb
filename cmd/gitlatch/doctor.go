package main

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/doctor"
	"gitlatch/shim"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "prove by live trials that each layer stops what it should",
		Description: "Tries real bypasses in a scratch repository, and exits with status 1 if a check fails.\n\n" +
			"Example:\n   gitlatch doctor --only install --only shim",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print the report as JSON"},
			&cli.StringSliceFlag{Name: "only", Usage: "run only this `SECTION`: " + strings.Join(doctor.Sections(), ", ")},
		},
		HideHelpCommand: true,
		Before:          atMost(0),
		Action:          func(c *cli.Context) error { return examine(c.StringSlice("only"), c.Bool("json")) },
	}
}

func examine(only []string, asJSON bool) error {
	s, err := shim.Load()
	if err != nil {
		return err
	}
	here := requestHere()
	report, err := doctor.Examine(s, here.Dir, here.Env, only)
	if err != nil {
		return err
	}
	if asJSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		printChecks(report.Checks)
	}
	if err == nil && !report.OK {
		return errReported
	}
	return err
}

func printChecks(checks []doctor.Check) {
	for i, check := range checks {
		if i == 0 || check.Section != checks[i-1].Section {
			printf("%s", check.Section)
		}
		status := check.Status
		if status == doctor.Fail {
			status = strings.ToUpper(status)
		}
		printf("  %-4s  %s: %s", status, check.Name, check.Detail)
		if check.Fix != "" {
			printf("        fix: %s", check.Fix)
		}
	}
}
