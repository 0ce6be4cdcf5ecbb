package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/agent/person"
	"gitlatch/internal/hooks/latch"
)

func pinCommand() *cli.Command {
	return &cli.Command{
		Name:        "pin",
		Usage:       "hold this checkout on its branch",
		Description: "Other worktrees stay free.\n\nExample:\n   gitlatch pin",
		Before:      atMost(0),
		Action:      func(*cli.Context) error { return pin() },
	}
}

func unpinCommand() *cli.Command {
	return &cli.Command{
		Name:        "unpin",
		Usage:       "let this checkout leave its branch again (needs a person)",
		Description: "Example:\n   gitlatch unpin",
		Before:      atMost(0),
		Action:      func(*cli.Context) error { return unpin() },
	}
}

func pin() error {
	s, call, err := repoHere()
	if err != nil {
		return err
	}
	repo := call.Repo()
	pinned, err := latch.Pinned(repo)
	switch {
	case err != nil:
		return fmt.Errorf("%w: gitlatch unpin removes it", err)
	case repo.Branch == "":
		return errors.New("HEAD is not on a branch")
	case pinned != "" && pinned != repo.Branch:
		return fmt.Errorf("this checkout is already pinned to %s", pinned)
	}
	if err := latch.Pin(repo); err != nil {
		return err
	}
	printf("pinned %s to %s", repo.Root(), repo.Branch)
	return s.Log().Write(recordHere(call))
}

func unpin() error {
	s, call, err := repoHere()
	if err != nil {
		return err
	}
	repo := call.Repo()
	_ = call.LoadPolicy() // only for the warning
	if call.Policy.Branches.PinMainCheckouts && repo.GitDir == repo.CommonDir {
		warn("the policy's branches.pin_main_checkouts holds this checkout whatever unpin does")
	}
	if pinned, err := latch.Pinned(repo); pinned == "" && err == nil {
		printf("this checkout has no pin")
		return nil
	}
	return withConsent(s, recordHere(call), func(person.Consent) error { return latch.Unpin(repo) },
		"Let "+repo.Root()+" leave its branch?")
}
