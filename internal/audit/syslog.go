package audit

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// maxSyslogRecord fits rsyslog's default message size, past which it would cut the JSON.
const maxSyslogRecord = 8000

// Priorities in the facility "user".
const (
	syslogWarning = 8 + 4
	syslogInfo    = 8 + 6
)

// sendToSyslog sends one datagram. log/syslog would block on a daemon that has stopped reading.
func (l Log) sendToSyslog(line []byte, refusal bool, patience time.Duration) error {
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	priority := syslogInfo
	if refusal {
		priority = syslogWarning
	}
	message := append([]byte("<"+strconv.Itoa(priority)+">gitlatch["+strconv.Itoa(os.Getpid())+"]: "), bytes.TrimSpace(line)...)
	if runtime.GOOS == "darwin" { // a datagram must fit this buffer, which is 2 kB there
		_ = syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_SNDBUF, 2*MaxRecord)
	}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		err := syscall.Sendto(socket, message, syscall.MSG_DONTWAIT, &syscall.SockaddrUnix{Name: l.Settings.Syslog})
		isFull := err == syscall.EAGAIN || err == syscall.ENOBUFS // the second is macOS's word
		if !isFull || time.Since(start) >= patience {
			return err
		}
	}
}

// resend offers the daemon the lines that it missed, since a sandbox that hides the log folder
// hides the socket too. It gives up at the first that fails.
func (l Log) resend(lines []byte) {
	for line := range bytes.Lines(lines) {
		if bytes.Contains(line, []byte(`,"syslog_error":`)) &&
			l.sendToSyslog(line, bytes.Contains(line, []byte(`,"verdict":"refuse"`)), 20*time.Millisecond) != nil {
			return
		}
	}
}
