package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/agent/person"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/grant"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
)

func allowCommand() *cli.Command {
	return &cli.Command{
		Name:      "allow",
		Usage:     "make one exception (needs a person)",
		ArgsUsage: "-- git [ARGUMENT...] | EVENT",
		Description: "With a git command, it asks once and runs it as typed. With the event of a refusal or a strip, it lets " +
			"that same command run once, in that repository, within ten minutes.\n\nExample:\n   gitlatch allow -- git commit -n -m wip",
		HideHelpCommand: true,
		Action:          func(c *cli.Context) error { return allow(c.Args().Slice()) },
	}
}

func allow(args []string) error {
	s, err := load()
	switch {
	case err != nil:
		return err
	case len(args) == 1 && !namesGit(args):
		return allowEvent(s, args[0])
	case !namesGit(args):
		return errors.New("give an event, or a git command as in: gitlatch allow -- git commit -n -m wip")
	}
	request := requestHere(args...)
	record := recordHere(s.Open(request))
	return withConsent(s, record, func(consent person.Consent) error {
		request.Grant = &grant.Grant{By: consent.By, Reason: consent.Reason, Event: record.ID}
		return cli.Exit("", s.Run(request))
	}, "Run this as typed, past gitlatch's guards?", "    "+text.Command(args...))
}

func allowEvent(s *shim.Shim, id string) error {
	request := requestHere("git")
	log := read.Reader{Dir: s.Install.LogDir, Here: request.Dir}
	event, _, err := log.Find(id)
	switch {
	case err != nil:
		return err
	case event == nil:
		return fmt.Errorf("the log that you can read has no event %q", id)
	case event.Call == "" || event.Verdict != audit.Refuse && event.Verdict != audit.Strip:
		return fmt.Errorf("event %s is not a call that a guard refused or stripped in a repository", id)
	}
	command := event.Argv
	if outer, _, _ := log.Find(event.Parent); outer != nil && outer.Verdict != audit.Refuse && outer.Command == event.Command {
		command = outer.Argv // a commit rule fires inside the call that it stops
	}
	request.Dir = event.Repo
	call := s.Open(request)
	call.Git = call.Git.In(request.Dir)
	if call.Repo() == nil {
		return cmp.Or(call.Err(), fmt.Errorf("git does not take %s for a repository that it can trust", request.Dir))
	}
	record := recordHere(call)
	record.Parent, record.Call = event.ID, event.Call
	question := []string{"Let this run once, within ten minutes, in " + request.Dir + "?", "    " + text.Command(command...)}
	for _, note := range event.Notes {
		question = append(question, "  "+note)
	}
	return withConsent(s, record, func(consent person.Consent) error {
		err := grant.Give(call.Repo(), event.Call, grant.Grant{By: consent.By, Reason: consent.Reason, Event: event.ID})
		if err == nil {
			printf("granted: the same command can run once now")
		}
		return err
	}, question...)
}
