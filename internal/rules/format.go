package rules

import (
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

func (f Firing) headline() string {
	if f.Rule.Pattern == "" {
		return fmt.Sprintf("the rule %s does not let %s change", f.Rule.ID, text.Count(f.Count, "file"))
	}
	return fmt.Sprintf("the rule %s fires on %s", f.Rule.ID, text.Count(f.Count, "added line"))
}

func (f Finding) String() string {
	if f.Line == 0 {
		return f.Path
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Text), ": ")
}

// Findings words the rules that fired in a mode, for guard.Prompt.
func Findings(firings []Firing, mode config.Mode) []guard.Finding {
	var findings []guard.Finding
	for _, firing := range firings {
		if firing.Rule.Mode != mode {
			continue
		}
		finding := guard.Advising(firing.Rule.Advice, firing.headline())
		for place := range firing.All {
			if finding.Logged == "" {
				first := Finding{Path: place.Path, Line: place.Line}
				finding.Logged = fmt.Sprintf("%s (%s): %s, first at %s", firing.Rule.ID, mode, text.Count(firing.Count, "finding"), first)
			}
			if len(finding.Details) == shownFindings {
				finding.Details = append(finding.Details, fmt.Sprintf("and %d more", firing.Count-shownFindings))
				break
			}
			finding.Details = append(finding.Details, place.String())
		}
		if len(findings) >= shownRules {
			finding = guard.Finding{Rule: finding.Rule, Mode: mode, OwnMode: true, What: finding.What, Logged: finding.Logged}
		}
		findings = append(findings, finding)
	}
	return findings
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
	refusals := Findings(firings, config.Refuse)
	if len(refusals) > 0 {
		refusals[len(refusals)-1].Else = retry
	}
	_, err := io.WriteString(out, guard.Prompt(Findings(firings, config.Observe), "", guard.Reader{})+guard.Prompt(refusals, "", guard.Reader{}))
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
		Path    string `json:"path"`
		Line    int    `json:"line,omitempty"`
		Text    string `json:"text,omitempty"`
		Why     string `json:"why"`
		Instead string `json:"instead"`
	}
	findings := []finding{}
	for _, f := range firings {
		for place := range f.All {
			findings = append(findings, finding{f.Rule.ID, f.Rule.Mode.String(), place.Path, place.Line, place.Text, f.Rule.Why, f.Rule.Instead})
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

func writeAnnotations(out io.Writer, firings []Firing) error {
	value := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, f := range firings {
		for place := range f.All {
			if _, err := fmt.Fprintf(out, "::%s file=%s,line=%d,title=%s::%s\n", level(f.Rule), text.Escape(property.Replace(place.Path)),
				max(place.Line, 1), f.Rule.ID, value.Replace(text.Escape(message(f.Rule)))); err != nil {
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
		for place := range f.All {
			if summary.Len() > githubLimit/2 {
				fmt.Fprintf(&summary, "    (%d in all)\n", f.Count)
				break
			}
			fmt.Fprintf(&summary, "    %s\n", text.Escape(place.String()))
		}
	}
	_, err := io.WriteString(out, summary.String())
	return err
}

func writeSARIF(out io.Writer, rules []config.Rule, firings []Firing) error {
	type object = map[string]any
	says := func(s string) object { return object{"text": guard.OneLine(s)} }
	described, results := []object{}, []object{}
	seen := map[string]bool{}
	for _, rule := range rules {
		if !seen[rule.ID] {
			seen[rule.ID] = true
			described = append(described, object{"id": rule.ID, "shortDescription": says(rule.Why), "fullDescription": says(rule.Why),
				"help": says(rule.Instead), "defaultConfiguration": object{"level": level(rule)}})
		}
	}
	const githubLimit = 25_000
	for _, f := range firings {
		for place := range f.All {
			if len(results) == githubLimit {
				break
			}
			// A colon in the first segment would read as a scheme.
			uri := strings.ReplaceAll((&url.URL{Path: place.Path}).EscapedPath(), ":", "%3A")
			location := object{"artifactLocation": object{"uri": uri}, "region": object{"startLine": max(place.Line, 1)}}
			results = append(results, object{"ruleId": f.Rule.ID, "level": level(f.Rule), "message": says(message(f.Rule)),
				"locations": []object{{"physicalLocation": location}}})
		}
	}
	return encode(out, object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{"tool": object{"driver": object{"name": "gitlatch", "rules": described}}, "results": results}}})
}
