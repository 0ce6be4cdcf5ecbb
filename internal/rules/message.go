package rules

import (
	"bytes"
	"slices"
	"strings"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/text"
)

// onMessage judges the whole message of every commit.
var onMessage = kind{
	fault: func(_ *rule, count int) string { return "fires on " + text.Count(count, "commit message") },
	find:  (*judge).inMessages,
	example: func(_ *Set, r *rule, example string) bool {
		return r.inMessage([]byte(strings.TrimRight(example, "\n")), false) != nil
	},
}

// gitsSubjects begin the messages that git words itself, besides those of merges.
var gitsSubjects = []string{`Revert "`, `Reapply "`, "fixup! ", "squash! ", "amend! "}

// inMessage does not hold git's own wording to a required form.
func (r *rule) inMessage(message []byte, merge bool) [][]int {
	begins := func(prefix string) bool { return bytes.HasPrefix(message, []byte(prefix)) }
	if r.Pattern == "" && (merge && begins("Merge ") || slices.ContainsFunc(gitsSubjects, begins)) {
		return nil
	}
	return r.matches(message)
}

func (j *judge) inMessages(r *rule) ([]Finding, error) {
	if err := j.readMessages(); err != nil {
		return nil, err
	}
	var found []Finding
	for _, commit := range j.Commits {
		message := j.messages[commit.ID]
		spans := r.inMessage(message, len(commit.Parents) > 1)
		inherited := slices.ContainsFunc(commit.Brought, func(other string) bool {
			return bytes.HasPrefix(message, j.messages[other]) && r.matches(j.messages[other]) != nil
		})
		if commit.ID == "" || spans == nil || inherited {
			continue
		}
		// The match may begin with the line break before its line.
		at := len(message) - len(bytes.TrimLeft(message[spans[0][0]:], "\n"))
		start := bytes.LastIndexByte(message[:at], '\n') + 1
		line, _, _ := bytes.Cut(message[start:], []byte("\n"))
		finding := Finding{Commit: commit.ID, Text: j.set.quote(line, at-start), Secret: r.isSecret(message, spans), Lasting: true}
		if finding.Secret {
			finding.Text = audit.Mask
		}
		if finding.Secret || !commit.Excused {
			found = append(found, finding)
		}
	}
	return found, nil
}

func (j *judge) readMessages() error {
	var names []string
	for _, commit := range j.Commits {
		if commit.ID != "" {
			names = append(append(names, commit.ID), commit.Brought...)
		}
	}
	if j.messages != nil || len(names) == 0 {
		return nil
	}
	input := git.Lines(names)
	out, err := j.git.Feed(input, "rev-list", "--stdin", "--no-walk=unsorted", "--encoding=UTF-8", "--format=%B%x00").Output()
	if err != nil {
		return err
	}
	j.messages = map[string][]byte{}
	for _, entry := range git.Split(out, "\x00\n") {
		header, message, _ := strings.Cut(entry, "\n")
		message = strings.TrimRight(strings.ReplaceAll(message, "\r\n", "\n"), "\n")
		j.messages[strings.TrimPrefix(header, "commit ")] = []byte(message)
	}
	return nil
}
