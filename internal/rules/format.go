package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/guard"
)

const (
	shownFindings = 5
	shownRules    = 10
)

// String gives the place and the text. The commit is named only if it has to be made again.
func (f Finding) String() string {
	where := f.Branch + f.Path
	if f.Line > 0 {
		where += fmt.Sprint(":", f.Line)
	}
	if where != "" && f.Text != "" {
		where += ": "
	}
	if f.Lasting {
		where = fmt.Sprintf("%.12s %s", f.Commit, where)
	}
	return strings.TrimSpace(where + f.Text)
}

// worded returns the rules that fired in a mode, for guard.Prompt. The log gets no text that matched.
func worded(firings []Firing, mode config.Mode) []guard.Finding {
	var all []guard.Finding
	for _, firing := range firings {
		if firing.Rule.Mode != mode {
			continue
		}
		count, first := len(firing.Findings), firing.Findings[0]
		first.Text = ""
		finding := guard.Advising(firing.Rule.Advice, firing.Headline)
		finding.Logged = fmt.Sprintf("%s (%s): %s, first at %s", firing.Rule.ID, mode, text.Count(count, "finding"), cmp.Or(first.String(), "the message"))
		for _, place := range firing.Findings[:min(count, shownFindings)] {
			finding.Details = append(finding.Details, place.String())
		}
		if count > shownFindings {
			finding.Details = append(finding.Details, fmt.Sprintf("and %d more", count-shownFindings))
		}
		if len(all) >= shownRules {
			finding.Details, finding.Why, finding.Do = nil, "", ""
		}
		all = append(all, finding)
	}
	return all
}

// Formats are the ways in which check prints.
var Formats = []string{"text", "json", "github", "sarif"}

// Write prints firings in one of Formats. The retry line ends a refusal in text.
func Write(out io.Writer, format string, set *Set, firings []Firing, retry string) error {
	switch format {
	case "json":
		return writeJSON(out, firings)
	case "github":
		return writeAnnotations(out, firings)
	case "sarif":
		return writeSARIF(out, set.rules, firings)
	}
	refusals := worded(firings, config.Refuse)
	if len(refusals) > 0 {
		refusals[len(refusals)-1].Else = retry
	}
	_, err := io.WriteString(out, guard.Prompt(worded(firings, config.Observe), "", guard.Reader{})+guard.Prompt(refusals, "", guard.Reader{}))
	return err
}

func encode(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func writeJSON(out io.Writer, firings []Firing) error {
	type finding struct {
		Rule    string `json:"rule"`
		Mode    string `json:"mode"`
		Commit  string `json:"commit,omitempty"`
		Branch  string `json:"branch,omitempty"`
		Path    string `json:"path,omitempty"`
		Line    int    `json:"line,omitempty"`
		Text    string `json:"text,omitempty"`
		Why     string `json:"why"`
		Instead string `json:"instead"`
	}
	findings := []finding{}
	for _, f := range firings {
		for _, place := range f.Findings {
			findings = append(findings, finding{f.Rule.ID, f.Rule.Mode.String(), place.Commit, place.Branch, place.Path, place.Line, place.Text, f.Rule.Why, f.Rule.Instead})
		}
	}
	return encode(out, map[string]any{"findings": findings})
}

func level(rule config.Rule) string {
	if rule.Mode == config.Observe {
		return "warning"
	}
	return "error"
}

func message(rule config.Rule) string { return guard.OneLine(rule.Why + " " + rule.Instead) }

// messageAt also names a place that a file and a line cannot show.
func messageAt(rule config.Rule, place Finding) string {
	if place.Path != "" && !place.Lasting {
		return message(rule)
	}
	return guard.OneLine(place.String()) + ": " + message(rule)
}

func writeAnnotations(out io.Writer, firings []Firing) error {
	for _, f := range firings {
		for _, place := range f.Findings {
			annotation := text.Annotation(level(f.Rule), f.Rule.ID, place.Path, place.Line, messageAt(f.Rule, place))
			if _, err := fmt.Fprintln(out, annotation); err != nil {
				return err
			}
		}
	}
	return nil
}

// WriteSummary lists the findings for a GitHub job's summary, since a step shows only ten
// annotations. Indented, they are code to Markdown whatever they hold.
func WriteSummary(out io.Writer, firings []Firing) error {
	var summary strings.Builder
	const githubLimit = 1 << 20
	for _, f := range firings {
		fmt.Fprintf(&summary, "\n### gitlatch: `%s`\n\n    %s\n\n", f.Rule.ID, text.Escape(message(f.Rule)))
		for _, place := range f.Findings {
			if summary.Len() > githubLimit/2 {
				fmt.Fprintf(&summary, "    (%d in all)\n", len(f.Findings))
				break
			}
			fmt.Fprintf(&summary, "    %s\n", text.Escape(place.String()))
		}
	}
	_, err := io.WriteString(out, summary.String())
	return err
}

func writeSARIF(out io.Writer, rules []*rule, firings []Firing) error {
	type object = map[string]any
	says := func(s string) object { return object{"text": guard.OneLine(s)} }
	described, results := []object{}, []object{}
	seen := map[string]bool{}
	for _, rule := range rules {
		if !seen[rule.ID] {
			seen[rule.ID] = true
			described = append(described, object{"id": rule.ID, "shortDescription": says(rule.Why), "fullDescription": says(rule.Why),
				"help": says(rule.Instead), "defaultConfiguration": object{"level": level(rule.Rule)}})
		}
	}
	const githubLimit = 25_000
	for _, f := range firings {
		for _, place := range f.Findings {
			if len(results) == githubLimit {
				break
			}
			// GitHub drops a result without a file. A colon in the first segment would read as a scheme.
			uri := strings.ReplaceAll((&url.URL{Path: cmp.Or(place.Path, config.RepoFile)}).EscapedPath(), ":", "%3A")
			location := object{"artifactLocation": object{"uri": uri}, "region": object{"startLine": max(place.Line, 1)}}
			results = append(results, object{"ruleId": f.Rule.ID, "level": level(f.Rule), "message": says(messageAt(f.Rule, place)),
				"locations": []object{{"physicalLocation": location}}})
		}
	}
	return encode(out, object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{"tool": object{"driver": object{"name": "gitlatch", "rules": described}}, "results": results}}})
}
