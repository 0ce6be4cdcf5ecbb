package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/agent/person"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
	"gitlatch/shim/facts"
)

// load returns this installation. A broken policy is an error.
func load() (*shim.Shim, error) {
	s, err := shim.Load()
	if err != nil {
		return nil, err
	}
	return s, s.Broken
}

// requestHere returns a git call as if it were made by this process.
func requestHere(args ...string) facts.Request {
	dir, _ := os.Getwd()
	return facts.Request{Args: args, Env: os.Environ(), Dir: dir}
}

// repoHere returns the installation and the facts about the repository around the working folder.
func repoHere() (*shim.Shim, *facts.Facts, error) {
	s, err := load()
	if err != nil {
		return nil, nil, err
	}
	call := s.Open(requestHere("git"))
	if call.Repo() == nil && call.Err() == nil {
		return nil, nil, errors.New("not in a git repository, or in one that git does not trust")
	}
	return s, call, call.Err()
}

// recordHere returns a record of this gitlatch command.
func recordHere(call *facts.Facts) *audit.Record {
	record := audit.New(audit.SourceCLI, append([]string{"gitlatch"}, os.Args[1:]...), call.Dir, os.Getenv)
	if call.Repo() != nil {
		shim.DescribeRepo(call, record)
	}
	return record
}

// printf prints one line, in which no argument can act on the terminal.
func printf(format string, args ...any) { fmt.Println(text.Escape(fmt.Sprintf(format, args...))) }

// warn tells of trouble that stops nothing.
func warn(message string) { fmt.Fprintln(os.Stderr, "gitlatch: warning:", text.Escape(message)) }

// withConsent asks a person and logs the answer, a refusal too. After a yes it does what was asked.
func withConsent(s *shim.Shim, record *audit.Record, do func(person.Consent) error, question ...string) error {
	consent, err := person.Ask(s.Policy.Allow, question...)
	record.Verdict, record.By, record.Reason = audit.Granted, consent.By, consent.Reason
	if err != nil {
		record.Verdict, record.Rules, record.Notes = audit.Refuse, []string{"allow"}, []string{err.Error()}
		return cli.Exit(errors.Join(err, s.Log().Write(record)), 1)
	}
	if err := s.Log().Write(record); err != nil {
		return fmt.Errorf("an exception must be on record: %w", err)
	}
	return do(consent)
}
