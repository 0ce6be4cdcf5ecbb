package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/agent/person"
	"gitlatch/internal/hooks/latch"
	"gitlatch/shim/facts"
)

func latchCommand() *cli.Command {
	return &cli.Command{
		Name:        "latch",
		Usage:       "record this repository's hooks, so that their loss is noticed",
		Description: "The first commit, push or config write does this too.\n\nExample:\n   gitlatch latch",
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "reset", Usage: "forget hooks that are gone (needs a person)"}},
		Before:      atMost(0),
		Action:      func(c *cli.Context) error { return latchHere(c.Bool("reset")) },
	}
}

func latchHere(reset bool) error {
	s, call, err := repoHere()
	if err != nil {
		return err
	}
	if reset {
		err = withConsent(s, recordHere(call), func(person.Consent) error { return store(call, call.FreshLatch(), nil) },
			"Forget the hooks that are gone from "+call.Repo().Root()+", and latch those that it has now?")
	} else {
		latched, unread := call.Latch()
		err = cmp.Or(store(call, latched, unread), s.Log().Write(recordHere(call)))
	}
	if err != nil {
		return err
	}
	gates, _, err := latch.Read(call.Repo())
	for _, gate := range gates {
		if gate.Name != "" {
			printf("latched %s (hook.%s)", gate.Event, gate.Name)
		} else {
			printf("latched %s in %s", gate.Event, cmp.Or(gate.Setting, "the git folder"))
		}
	}
	if len(gates) == 0 && err == nil {
		printf("this repository has no hooks that can reject; any that it gets will be latched")
	}
	return err
}

func store(call *facts.Facts, latched *facts.Latch, unread error) error {
	if err := cmp.Or(unread, call.Err()); err != nil {
		return err
	}
	return latched.Update.Apply(call.Repo())
}
