package main

import (
	"gitlatch/internal/rules"
	"gitlatch/shim"

	"github.com/urfave/cli/v2"
)

// relay takes over from the shim inside git, where there are commit rules to run.
func relay(hook []string) error {
	s, err := shim.Load()
	if err != nil {
		return err
	}
	// A copy of the policy with a bad pattern counts as one that cannot be read.
	s.CommitRules, s.Validate = rules.Guard, rules.Validate
	if status := s.Relay(requestHere(hook...)); status != 0 {
		return cli.Exit("", status)
	}
	return nil
}
