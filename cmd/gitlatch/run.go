package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/sys/layout"
	"gitlatch/shim/launch"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:            "run",
		Usage:           "start an agent or a shell with the shim first on PATH",
		ArgsUsage:       "-- COMMAND [ARGUMENT...]",
		Description:     "Example:\n   gitlatch run -- git status",
		HideHelpCommand: true,
		Action:          func(c *cli.Context) error { return run(c.Args().Slice()) },
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("name a command, as in: gitlatch run -- bash")
	}
	install, err := layout.Find()
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(install.Shim); err != nil {
		return fmt.Errorf("the shim is not installed, so run install.sh: %w", err)
	}
	rest := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return dir == install.ShimDir })
	if err := os.Setenv("PATH", strings.Join(append([]string{install.ShimDir}, rest...), ":")); err != nil {
		return err
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return cli.Exit(err, 127)
	}
	return cli.Exit(launch.Exec(program, command, os.Environ()), 126)
}
