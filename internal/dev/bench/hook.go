package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

func hook() {
	makeRepo("tiny", 2, 5)
	call := func(line string, status int) job {
		payload, _ := json.Marshal(map[string]any{"hook_event_name": "PreToolUse", "cwd": work + "/tiny", "tool_name": "Bash", "tool_input": map[string]string{"command": line}})
		return job{dir: "tiny", stdin: string(payload), status: status}
	}
	fmt.Println("| Shell line | `gitlatch hook`, ms | block-no-verify, ms | Times as fast |\n|---|--:|--:|--:|")
	for _, j := range []struct {
		line   string
		status int
	}{{"ls -la && npm test", 0}, {"git status", 0}, {"git add -A && git commit -m wip", 0}, {"git commit -m wip", 0},
		{"git commit --no-verify -m wip", 2}, {"git -c core.hooksPath=/dev/null commit -m wip", 2}, {"git --git-dir=.git commit -m wip", 0}} {
		c := call(j.line, j.status)
		ms := race(100, c.with(cli, "hook", "claude"), c.with(os.Getenv("BLOCK_NO_VERIFY")))
		fmt.Printf("| `%s` | %.2f | %.1f | %.1f |\n", j.line, ms[0], ms[1], ms[1]/ms[0])
	}
	fmt.Println("\n| A line made of | 10 kB, ms | 100 kB, ms | 1 MB, ms |\n|---|--:|--:|--:|")
	for _, piece := range []string{"echo N > fN; ", "git log -N; ", "git commit -m N; ", "touch aN{1..99}; ", "export VN=1; (cd dN); "} {
		var jobs []job
		for _, size := range []int{10_000, 100_000, 1_000_000} {
			var line strings.Builder
			for n := 0; line.Len() < size; n++ {
				line.WriteString(strings.ReplaceAll(piece, "N", fmt.Sprint(n)))
			}
			jobs = append(jobs, call(line.String(), 0).with(cli, "hook", "claude"))
		}
		ms := race(3, jobs...)
		fmt.Printf("| `%s` | %.0f | %.0f | %.0f |\n", strings.TrimSpace(piece), ms[0], ms[1], ms[2])
	}
}
