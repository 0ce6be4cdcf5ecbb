package shim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// Record fills in the record that will be logged. A call that a person may grant gets its digest.
func (r *Ruling) Record(record *audit.Record) {
	switch f := r.Facts; {
	case !r.grantable():
	case f.Inside != nil:
		record.Call = f.Inside.Digest
	default:
		record.Call = f.GrantDigest()
	}
	r.Describe(record)
}

func (r *Ruling) grantable() bool {
	return slices.Contains([]string{audit.Refuse, audit.Strip, audit.Granted}, r.Verdict) && r.Facts.KnownRepo() != nil
}

// Describe fills in what a record says about the call, and changes nothing.
func (r *Ruling) Describe(record *audit.Record) {
	f := r.Facts
	record.Verdict, record.Parent = r.Verdict, cmp.Or(record.Parent, f.Nest.Event)
	if f.Inv.Command != "" || f.Line == nil {
		record.Command, record.ReadOnly = f.Inv.Command, f.Inv.ReadOnly()
	}
	DescribeRepo(f, record)
	if r.Verdict != audit.Refuse && !slices.Equal(r.Call.Args, f.Inv.Args) {
		record.Ran = r.GitCall()
	}
	if r.Waits {
		record.Gates = hooks.Names(hooks.For(f.Configured().Gates, facts.Events(f.Inv)))
	}
	late := audit.AtPush
	if record.Source == audit.SourceCLI {
		late = audit.ByVerify
	}
	inherited, typed := false, false
	for _, finding := range r.Findings {
		if !finding.Inert || r.Verdict == audit.Pass {
			record.AddRule(finding.Rule, finding.Inert || r.Verdict == audit.Granted || r.Verdict == finding.Mode.String())
		}
		record.Notes = append(record.Notes, cmp.Or(finding.Logged, finding.What))
		if r.strips(finding) {
			record.Stripped = append(record.Stripped, guard.Texts(finding.Remove)...)
		}
		record.Unchecked = append(record.Unchecked, finding.Unchecked...)
		record.Receipts = append(record.Receipts, receipt.Logged(finding.Receipts, late)...)
		inherited, typed = inherited || finding.Inherited, typed || finding.Strippable() && !finding.Inherited
	}
	record.Inherited = inherited && !typed
	record.Notes = slices.Concat(record.Notes, f.Notes, f.Warnings)
	if r.Grant != nil {
		record.By, record.Reason, record.Parent = r.Grant.By, r.Grant.Reason, r.Grant.Event
	}
}

// DescribeRepo fills in as much as is known about the repository.
func DescribeRepo(f *facts.Facts, record *audit.Record) {
	if repo := f.KnownRepo(); repo != nil {
		record.Repo, record.Branch, record.Head = repo.Root(), repo.Branch, repo.Head
		record.Remote, record.Policy = f.KnownRemote(), f.Policy.Digest()
	}
}

// Message returns all that the ruling has to say on stderr.
func (r *Ruling) Message() string {
	f := r.Facts
	var out strings.Builder
	line := func(message string) { out.WriteString("gitlatch: " + text.Escape(message) + "\n") }
	for _, warning := range f.Warnings {
		line("warning: " + warning)
	}
	refusals := slices.DeleteFunc(slices.Clone(r.Findings), func(finding guard.Finding) bool { return !r.refuses(finding) })
	for _, finding := range r.Findings {
		switch {
		case r.strips(finding):
			line(fmt.Sprintf("stripped: %s (%s, event %s)", finding.What, finding.Rule, f.Event))
		case finding.Note != "" && r.Verdict != audit.Refuse:
			line("note: " + finding.Note)
		}
	}
	if r.Verdict == audit.Strip && r.reader().Parking() != "" {
		line("note: " + r.reader().Parking())
	}
	if len(refusals) == 0 {
		return out.String()
	}
	retry := guard.Retry(f.Inv, guard.Stripped(f.Inv, refusals), f.Line == nil || !f.Line.UnknownWords)
	for i, finding := range refusals {
		if finding.Strippable() {
			refusals[i].Steps = slices.Concat(finding.Steps, retry)
		}
	}
	return out.String() + guard.Prompt(refusals, f.Event, r.reader())
}

func (r *Ruling) reader() guard.Reader {
	f := r.Facts
	mayAllow := r.grantable() && f.Source.Broken == nil && f.Policy.Allow != config.AllowNever
	return guard.Reader{Agent: f.ByAgent(), MayAllow: mayAllow, Drafts: f.Policy.Branches.Drafts}
}

func (r *Ruling) refuses(f guard.Finding) bool {
	return r.Verdict == audit.Refuse && !f.Inert && f.Mode == config.Refuse
}

func (r *Ruling) strips(f guard.Finding) bool {
	return r.Verdict == audit.Strip && !f.Inert && f.Mode == config.Strip
}

func (r *Ruling) status() int {
	if r.Facts.Git.Path == "" {
		return statusNoGit
	}
	return statusRefused
}
