// Command bench times gitlatch against baselines, interleaved in one run. scripts/bench starts it.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

var (
	work    = os.Getenv("WORK") // holds prefix/, floor and the repositories
	realGit = os.Getenv("REAL_GIT")
	shim    = work + "/prefix/lib/gitlatch/bin/git"
	cli     = work + "/prefix/bin/gitlatch"
)

const anyStatus = -1

// job is one command to time.
type job struct {
	dir    string
	args   []string
	env    []string
	stdin  string
	status int    // or anyStatus
	before string // a shell script, run untimed each time
}

func environ(extra ...string) []string {
	return append([]string{"PATH=" + work + "/prefix/lib/gitlatch/bin:" + work + "/realgit:" + os.Getenv("PATH"), "HOME=" + work, "REAL_GIT=" + realGit,
		"GIT_AUTHOR_NAME=B", "GIT_AUTHOR_EMAIL=b@example.invalid", "GIT_COMMITTER_NAME=B", "GIT_COMMITTER_EMAIL=b@example.invalid"}, extra...)
}

// sh runs a script on real git.
func sh(dir, script string) {
	cmd := exec.Command("bash", "-ec", `git() { "$REAL_GIT" "$@"; }; `+script)
	cmd.Dir, cmd.Env = work+"/"+dir, environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (j job) once() time.Duration {
	if j.before != "" {
		sh(j.dir, j.before)
	}
	cmd := exec.Command(j.args[0], j.args[1:]...)
	cmd.Dir, cmd.Env = work+"/"+j.dir, environ(j.env...)
	if j.stdin != "" {
		cmd.Stdin = strings.NewReader(j.stdin)
	}
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || j.status != anyStatus && cmd.ProcessState.ExitCode() != j.status {
		var said bytes.Buffer
		again := exec.Command(j.args[0], j.args[1:]...)
		again.Dir, again.Env, again.Stdin, again.Stderr = cmd.Dir, cmd.Env, strings.NewReader(j.stdin), &said
		log.Fatalf("%.200q: %v, and again %v\n%s", j.args, err, again.Run(), &said)
	}
	return took
}

// race runs the jobs in turn, in a new order each round, so that they all meet the same noise.
// It returns the median of each, in milliseconds.
func race(rounds int, jobs ...job) []float64 {
	times := make([][]time.Duration, len(jobs))
	for round := range rounds + 1 {
		for _, i := range rand.Perm(len(jobs)) {
			if took := jobs[i].once(); round > 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	timings := make([]float64, len(jobs))
	for i := range jobs {
		slices.Sort(times[i])
		timings[i] = times[i][rounds/2].Seconds() * 1000
	}
	return timings
}

// peakMB returns the most memory that a job's own process, not its children, has resident.
func (j job) peakMB() (peak float64) {
	for range 5 {
		cmd := exec.Command(j.args[0], j.args[1:]...)
		cmd.Dir, cmd.Env = work+"/"+j.dir, environ(j.env...)
		if err := cmd.Start(); err != nil {
			log.Fatal(err)
		}
		for {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			_, line, running := strings.Cut(string(status), "VmHWM:")
			var kB float64
			_, _ = fmt.Sscan(line, &kB)
			if !running {
				break
			}
			peak = max(peak, kB/1024)
		}
		_ = cmd.Wait()
	}
	return peak
}

func (j job) with(program string, args ...string) job {
	j.args = append([]string{program}, args...)
	return j
}

func main() {
	log.SetFlags(0)
	sections := []struct {
		name string
		run  func()
	}{{"mix", mix}, {"calls", calls}, {"pushes", pushes}, {"hook", hook}, {"rules", rules}, {"commands", commands}, {"large", large}, {"discard", discard}, {"forced", forcedPushes}}
	for _, section := range sections {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], section.name) {
			fmt.Printf("\n## %s\n\n", section.name)
			section.run()
		}
	}
}
