package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/shim"
)

func hookCommand() *cli.Command {
	return &cli.Command{
		Name:      "hook",
		Usage:     "judge an agent's tool call before it runs",
		ArgsUsage: strings.Join(runtimes.Names(), "|"),
		Description: "The runtime starts this, with the call as JSON on stdin; gitlatch setup arranges that.\n" +
			"Status 2 blocks the call. Status 0 leaves it to the runtime's own permissions.\n\n" +
			"Example:\n   echo '{\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"git commit -n\"}}' | gitlatch hook claude",
		HideHelpCommand: true,
		Before:          atMost(1),
		Action:          func(c *cli.Context) error { return hook(c.Args().First()) },
	}
}

// hook's errors end the program with status 2, and so block too.
func hook(name string) error {
	runtime, err := runtimes.Named(name)
	if err != nil {
		return err
	}
	s, err := shim.Load()
	if err != nil {
		return err
	}
	here := requestHere()
	answer := runtime.Hook(s, os.Stdin, here.Dir, here.Env)
	fmt.Fprint(os.Stderr, answer.Stderr)
	fmt.Print(answer.Stdout)
	if answer.Status != 0 {
		return cli.Exit("", answer.Status)
	}
	return nil
}
