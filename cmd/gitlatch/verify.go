package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/internal/rules"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "say how each commit was checked, and run the commit hooks on the rest",
		ArgsUsage: "[BASE..TIP]",
		Description: "Without a range it takes what is not pushed. The hooks run in a private checkout. " +
			"Exits 1 if they reject the work, and 2 if it cannot check.\n\nExample:\n   gitlatch verify --format json HEAD~1..HEAD",
		Flags:  []cli.Flag{&cli.StringFlag{Name: "format", Value: "text", Usage: "print as text, json or github"}},
		Before: atMost(1),
		Action: func(c *cli.Context) error { return verify(c.Args().First(), c.String("format")) },
	}
}

// verification is what verify has found, and its JSON.
type verification struct {
	OK      bool             `json:"ok"`
	Commits []verifiedCommit `json:"commits"`
	Problem string           `json:"problem,omitempty"`
	Output  string           `json:"output,omitempty"` // the hook's
}

type verifiedCommit struct {
	audit.Receipt
	Subject string `json:"subject"`
}

// What a commit without a receipt has in place of its How.
const (
	howUnchecked = "unchecked"
	howNoHooks   = "no-hooks"
)

func verify(revisions, format string) error {
	if formats := []string{"text", "json", "github"}; !slices.Contains(formats, format) {
		return fmt.Errorf("the format is %q, want one of %q", format, formats)
	}
	s, f, err := repoHere()
	if err != nil {
		return err
	}
	_ = f.LoadPolicy() // it only says which branches are drafts; `gitlatch policy` reports a broken file
	work, hasHooks, err := workToVerify(f, revisions)
	err = cmp.Or(err, f.Err())
	if err != nil {
		return err
	}
	finding := guard.Finding{Inert: true}
	if declared, _, found := guard.Uninstalled(f); found && len(work.Commits) > 0 {
		finding, hasHooks = declared, true
		finding.Unable = true
	} else if hasHooks && len(work.Unchecked()) > 0 {
		branch := f.Repo().Branch
		if revisions != "" { // in CI the branch is the one that the work has been merged into
			branch = ""
		}
		finding, err = guard.CatchUp(f, work, guard.TrialOf(f, work.Tip, branch), audit.ByVerify)
		if err != nil {
			return err
		}
	}
	finding.Rule = "unchecked"

	record := recordHere(f)
	record.Unchecked, record.Receipts = work.Unchecked(), receipt.Logged(finding.Receipts, audit.ByVerify)
	if !finding.Inert {
		record.Verdict, record.Rules, record.Notes = audit.Refuse, []string{finding.Rule}, []string{finding.What}
	}
	if !hasHooks {
		record.Unchecked = nil
	}
	if err := errors.Join(f.Ledger().Store(finding.Receipts), s.Log().Write(record)); err != nil {
		warn(err.Error())
	}
	if err := printVerification(f, describeWork(f, work, finding, hasHooks), finding, format); err != nil {
		return err
	}
	switch {
	case finding.Unable:
		return cli.Exit("", 2)
	case !finding.Inert:
		return errReported
	}
	return nil
}

// workToVerify takes all of a range, whoever made it and wherever it has been pushed: in CI, that is all there is.
func workToVerify(f *facts.Facts, revisions string) (work receipt.Work, hasHooks bool, err error) {
	tip := f.Repo().Head
	var commits []receipt.Commit
	switch {
	case revisions != "":
		inRange, _, err := rules.Range(f.Git, f.Repo(), revisions)
		if err != nil {
			return work, false, err
		}
		for _, commit := range inRange.Commits {
			commits = append(commits, receipt.Commit{Commit: git.Commit{ID: commit.ID, Parents: commit.Parents}})
		}
	case tip != "":
		commits, err = f.Ledger().Own([]string{tip})
	}
	if len(commits) == 0 || err != nil {
		return work, false, err
	}
	tip = commits[0].ID
	missing, err := f.MissingGates(hooks.CommitEvents)
	standard := guard.StandardAt(f, tip, len(missing) > 0)
	return f.Ledger().Weigh(tip, commits, standard), standard.Digest != "" || len(missing) > 0, err
}

func describeWork(f *facts.Facts, work receipt.Work, finding guard.Finding, hasHooks bool) verification {
	result := verification{OK: finding.Inert, Commits: []verifiedCommit{}}
	if !result.OK {
		result.Problem, result.Output = finding.What, finding.Output
	}
	for _, commit := range work.Commits {
		entry := verifiedCommit{Receipt: audit.Receipt{Commit: commit.ID, How: commit.How, Gates: commit.Gates}}
		switch {
		case commit.How != "":
		case !hasHooks:
			entry.How = howNoHooks
		case result.OK:
			entry.How, entry.Gates = audit.ByVerify, finding.Receipts[0].Gates
		default:
			entry.How = howUnchecked
		}
		_, message, _ := strings.Cut(f.Object(commit.ID).Content, "\n\n")
		entry.Subject, _, _ = strings.Cut(message, "\n")
		result.Commits = append(result.Commits, entry)
	}
	return result
}

func printVerification(f *facts.Facts, result verification, finding guard.Finding, format string) error {
	if format == "json" {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	for _, commit := range result.Commits {
		how := map[string]string{howUnchecked: "has not passed the hooks", howNoHooks: "no commit hooks apply"}[commit.How]
		printf("%.12s  %-50.50s  %s", commit.Commit, commit.Subject, cmp.Or(how, review.Receipt(commit.Receipt)))
	}
	switch {
	case len(result.Commits) == 0:
		printf("there are no commits to check")
	case !result.OK:
		fmt.Print(guard.Prompt([]guard.Finding{finding}, "", guard.Reader{Agent: f.ByAgent()}))
	}
	if format == "github" && !result.OK {
		annotate(f, result)
	}
	return nil
}

// annotate marks the job, and each line of a file that the hook's output names as PATH:LINE.
func annotate(f *facts.Facts, result verification) {
	const title, githubShows = "gitlatch verify", 10
	fmt.Println(text.Annotation("error", title, "", 0, fmt.Sprintf("%s\n%.4000s", result.Problem, result.Output)))
	for _, match := range regexp.MustCompile(`(?m)^([\w./-]+):(\d+)[:\s].*$`).FindAllStringSubmatch(result.Output, githubShows-1) {
		if path, inside := files.Within(f.Repo().Root(), files.Resolve(f.Repo().Root(), match[1])); inside {
			line, _ := strconv.Atoi(match[2])
			fmt.Println(text.Annotation("error", title, path, line, match[0]))
		}
	}
}
