package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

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
	call := s.Open(request)
	record := recordHere(call)
	question := []string{"Run this as typed, past gitlatch's guards?", "    " + text.Command(args...)}
	for _, part := range call.SwitchesInEnv() {
		question = append(question, "  with "+part.Text)
	}
	return withConsent(s, record, func(consent person.Consent) error {
		request.Grant = &grant.Grant{By: consent.By, Reason: consent.Reason, Event: record.ID}
		return cli.Exit("", s.Run(request))
	}, question...)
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
	// The grant for a refusal inside git also covers what was stripped before git started.
	command, notes := event.Argv, event.Notes
	if outer, _, _ := log.Find(event.Parent); outer != nil && outer.Verdict != audit.Refuse && outer.Command == event.Command {
		command, notes = outer.Argv, slices.Concat(outer.Notes, notes)
	}
	request.Dir = event.Repo
	var folder syscall.Stat_t
	if os.Geteuid() == 0 && syscall.Stat(event.Repo, &folder) == nil { // git trusts the repositories of the user behind sudo
		request.Env = request.Env.Set("SUDO_UID", strconv.Itoa(int(folder.Uid)))
	}
	call := s.Open(request)
	call.Git = call.Git.In(request.Dir)
	if call.Repo() == nil {
		return cmp.Or(call.Err(), fmt.Errorf("git does not take %s for a repository that it can trust", request.Dir))
	}
	record := recordHere(call)
	record.Parent, record.Call = event.ID, event.Call
	question := []string{"Let " + callerOf(event) + " run this once, within ten minutes, in " + request.Dir + "?", "    " + text.Command(command...)}
	for _, note := range notes {
		question = append(question, "  "+note)
	}
	return withConsent(s, record, func(consent person.Consent) error {
		given := grant.Grant{By: consent.By, Reason: consent.Reason, Event: event.ID}
		if err := grant.Give(call.Repo(), event.Call, given, s.Policy.Allow); err != nil {
			return err
		}
		printf("granted: the same command can run once now")
		return nil
	}, question...)
}

func callerOf(event *audit.Record) string {
	if event.Agent != "" {
		return "an agent (" + event.Agent + ")"
	}
	return cmp.Or(event.User, "its caller")
}
