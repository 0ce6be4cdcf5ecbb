// Command gitlatch manages an installation of the shim and reads its log.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/text"
)

// version is set by the linker.
var version = "dev"

// errReported ends the program with status 1 after a command has said why.
var errReported = cli.Exit("", 1)

func newApp() *cli.App {
	return &cli.App{
		Name:    "gitlatch",
		Usage:   "keep git's hooks running, and every git call on record",
		Version: version,
		Commands: []*cli.Command{
			runCommand(),
			explainCommand(),
			policyCommand(),
			checkCommand(),
			rulesHookCommand(),
			latchCommand(),
			pinCommand(),
			unpinCommand(),
			allowCommand(),
			undoCommand(),
			doctorCommand(),
			setupCommand(),
			hookCommand(),
			logCommand(),
			statsCommand(),
			reportCommand(),
			pruneCommand(),
			completionCommand(),
			manCommand(),
		},
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
}

func main() {
	err := newApp().Run(os.Args)
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(os.Stderr, "gitlatch:", text.Escape(strings.TrimSuffix(line, "\n")))
	}
	if exit, ok := errors.AsType[cli.ExitCoder](err); ok {
		os.Exit(exit.ExitCode())
	}
	os.Exit(2)
}

// atMost rejects surplus arguments. The CLI library takes a flag after an argument for one.
func atMost(n int) cli.BeforeFunc {
	return func(c *cli.Context) error {
		if c.NArg() > n {
			return fmt.Errorf("unexpected argument %q: options go first", c.Args().Get(n))
		}
		return nil
	}
}
