// The runtime's upkeep for long-running servers would slow each start.
//
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0

// Command gitlatch manages an installation of the shim and reads its log.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
	"gitlatch/shim/launch"
)

// errReported ends the program with status 1 after a command has said why.
var errReported = cli.Exit("", 1)

const appExample = "Example:\n   gitlatch explain -- git commit --no-verify"

// setHelpTemplates moves the description after the options, since ours end in an example.
func setHelpTemplates() {
	const help = `NAME:
   {{template "helpNameTemplate" .}}

USAGE:
   %s{{if .VisibleFlags}}

OPTIONS:{{template "visibleFlagTemplate" .}}{{end}}

%s
`
	cli.CommandHelpTemplate = fmt.Sprintf(help, `{{template "usageTemplate" .}}`, "{{.Description}}")
	cli.SubcommandHelpTemplate = cli.CommandHelpTemplate
	cli.AppHelpTemplate = fmt.Sprintf(help, "gitlatch COMMAND [options]\n\nCOMMANDS:"+`{{template "visibleCommandTemplate" .}}`, appExample)
}

func newApp() *cli.App {
	setHelpTemplates()
	app := &cli.App{
		Name:    "gitlatch",
		Usage:   "keep git's hooks running, and every git call on record",
		Version: audit.Release,
		Commands: []*cli.Command{
			runCommand(),
			explainCommand(),
			policyCommand(),
			verifyCommand(),
			checkCommand(),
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
		},
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usageError(c, fmt.Errorf("unknown command %q", c.Args().First()), false)
			}
			return cli.ShowAppHelp(c)
		},
	}
	for _, command := range app.Commands {
		command.OnUsageError = usageError
	}
	return app
}

// usageError keeps the help off stdout, where the library would print it.
func usageError(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%w; see %s --help", err, c.Command.HelpName)
}

func main() {
	var err error
	// Every tool call waits for the first, and git for the relay, so they skip the CLI library's set-up.
	switch args := os.Args; {
	case len(args) == 3 && args[1] == "hook" && !strings.HasPrefix(args[2], "-"):
		err = hook(args[2])
	case launch.InRelay(args[0]):
		err = relay(args)
	case len(args) >= 3 && args[1] == shim.RelayCommand:
		err = relay(args[2:])
	default:
		app := newApp()
		err = app.Run(optionsFirst(app, args))
	}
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

// optionsFirst lets options follow arguments, which the CLI library would take for more arguments.
func optionsFirst(app *cli.App, args []string) []string {
	if len(args) < 3 || app.Command(args[1]) == nil || len(app.Command(args[1]).Flags) == 0 {
		return args
	}
	takesValue := func(word string) bool {
		return slices.ContainsFunc(app.Command(args[1]).Flags, func(flag cli.Flag) bool {
			described, ok := flag.(cli.DocGenerationFlag)
			return ok && described.TakesValue() && slices.Contains(flag.Names(), strings.TrimLeft(word, "-"))
		})
	}
	options, rest := slices.Clone(args[:2]), []string{"--"}
	for i := 2; i < len(args); i++ {
		switch word := args[i]; {
		case word == "--":
			return slices.Concat(options, rest, args[i+1:])
		case len(word) < 2 || word[0] != '-':
			rest = append(rest, word)
		case !takesValue(word):
			options = append(options, word)
		case i+1 == len(args):
			return append(options, word) // the library says that its value is missing
		default:
			options, i = append(options, word, args[i+1]), i+1
		}
	}
	return append(options, rest...)
}

// atMost rejects surplus arguments.
func atMost(n int) cli.BeforeFunc {
	return func(c *cli.Context) error {
		if c.NArg() > n {
			return fmt.Errorf("unexpected argument %q", c.Args().Get(n))
		}
		return nil
	}
}
