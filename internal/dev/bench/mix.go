package main

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
)

//go:embed mix.tsv
var recordedMix string

// mix times the calls of agents' runs, each weighted by how often it was made.
func mix() {
	makeRepo("mixed", 2, 5)
	// What it takes for a call that writes to do the same each time.
	prepare := map[string]string{
		"add":    "echo $RANDOM >n.txt",
		"commit": "echo $RANDOM >n.txt; git add n.txt",
		"switch": "git switch -q main; git update-ref -d refs/heads/work",
	}
	var added, floor, calls float64
	for line := range strings.Lines(recordedMix) {
		words := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		count, err := strconv.ParseFloat(words[0], 64)
		if err != nil { // a comment
			continue
		}
		j, args := job{dir: "mixed", status: anyStatus, before: prepare[words[1]], env: []string{"CLAUDE_CODE_CHILD_SESSION=1"}}, words[1:]
		ms := race(151, j.with(realGit, args...), j.with(shim, args...), j.with(work+"/floor", args...))
		added += count * (ms[1] - ms[0])
		floor += count * (ms[2] - ms[0])
		calls += count
	}
	fmt.Println("| Calls | Shim adds to each, ms | Empty Go program adds, ms | Ratio |\n|--:|--:|--:|--:|")
	fmt.Printf("| %.0f | %.2f | %.2f | %.2f |\n", calls, added/calls, floor/calls, added/floor)
}
