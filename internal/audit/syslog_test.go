package audit_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/dev/testbed"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func withSyslog(t *testing.T) (b *testbed.Bed, socket string) {
	b = testbed.New(t)
	b.Policy(testbed.Refusing + fmt.Sprintf("log.syslog = %q", b.Root+"/log.sock"))
	b.Setup("hooks .git/hooks")
	return b, b.Root + "/log.sock"
}

// startRsyslog runs the daemon with the manual's rule. copies waits for n lines in its file.
func startRsyslog(t *testing.T, b *testbed.Bed, socket string) (copies func(n int) []string) {
	manual, err := os.ReadFile(testbed.Source() + "/docs/log.md")
	_, rule, found := strings.Cut(string(manual), "```rsyslog\n")
	if rule, _, _ = strings.Cut(rule, "```"); !found {
		t.Fatal("the manual has no rule for rsyslog: ", err)
	}
	b.Write("rsyslog.conf", strings.ReplaceAll(rule, "/var/log/", b.Root+"/")+fmt.Sprintf(`
		module(load="imuxsock" SysSock.Use="off")
		input(type="imuxsock" Socket=%q)`, socket))
	daemon := exec.Command(testbed.Need(t, "rsyslogd"), "-n", "-f", b.Root+"/rsyslog.conf", "-i", b.Root+"/rsyslog.pid")
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = daemon.Process.Kill(), daemon.Wait() })
	eventually(t, "rsyslog's socket", func() bool { _, err := os.Stat(socket); return err == nil })
	return func(n int) (lines []string) {
		eventually(t, "rsyslog's copies", func() bool {
			data, _ := os.ReadFile(b.Root + "/gitlatch-copy.jsonl")
			lines = strings.SplitAfter(string(data), "\n")
			return len(lines) > n
		})
		return lines[:n]
	}
}

func TestRsyslogKeepsACopyThatGitlatchCanRead(t *testing.T) {
	b, socket := withSyslog(t)
	copies := startRsyslog(t, b, socket)
	b.OK("git status")
	b.Refused(`git commit -n -m $'two\nlines, é and \e[31m'`)
	b.OK(`git -c "a.b=$(printf '%012000d' 0)" version`)
	lines := copies(3)
	if local := b.OK("head -2 " + today).Stdout; lines[0]+lines[1] != local {
		t.Errorf("rsyslog has\n%s%sand the log\n%s", lines[0], lines[1], local)
	}
	var long audit.Record
	if err := json.Unmarshal([]byte(lines[2]), &long); err != nil || !long.Truncated || long.ID != last(b).ID || last(b).Truncated {
		t.Errorf("a long record should be cut for syslog alone: %v in %.200s", err, lines[2])
	}
	testbed.Contains(t, b.OK(`rm `+today+`; gitlatch log "$CASE/gitlatch-copy.jsonl"`).Stdout, "refuse", "skip-flag")
}

func TestDrainingSendsWhatASandboxKeptFromSyslog(t *testing.T) {
	b, socket := withSyslog(t)
	b.Refused(`rmdir ` + logDir + `; git commit -n -m sandboxed`)
	copies := startRsyslog(t, b, socket)
	b.OK("mkdir " + logDir + "\n" + drain)
	testbed.Contains(t, strings.Join(copies(2), ""), `"sandboxed"`, `"source":"hook"`)
}

func TestADeadOrStuckDaemonDoesNotHoldGitUp(t *testing.T) {
	b, socket := withSyslog(t)
	if result := b.OK("git commit -qm absent"); result.Stderr != "" || last(b).SyslogError != "no such file or directory" {
		t.Errorf("got %+v after\n%s", last(b), result)
	}
	daemon, err := net.ListenPacket("unixgram", socket)
	if err != nil {
		t.Fatal(err)
	}
	// It never reads, so its queue fills. A call that waited would never end.
	b.OK(`for i in $(seq 5000); do git version; if tail -1 ` + today + ` | grep -q syslog_error; then break; fi; done`)
	if got := last(b).SyslogError; got != "resource temporarily unavailable" {
		t.Errorf("with a full queue: %q", got)
	}
	_ = daemon.Close()
	b.Refused("git commit -n -m dead")
	if last(b).SyslogError != "connection refused" {
		t.Errorf("with a dead daemon: %q", last(b).SyslogError)
	}
	testbed.Contains(t, b.OK("gitlatch stats").Stdout, "syslog did not take 3 events")
}
