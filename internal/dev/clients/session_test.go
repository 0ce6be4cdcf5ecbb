package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/dev/testbed"
)

// Inside the namespaces the bed is /home, because Codex treats a home folder under /tmp specially.
const (
	repo    = "/home/repo"
	shimDir = "/home/prefix/lib/gitlatch/bin"
	inside  = "inside-namespaces" // as the first argument, makes the test binary run a session
)

// session is one run of a client.
type session struct {
	Client  string
	Args    []string
	Shim    bool   // first on the PATH that the client is started with
	Prepare string // a script that the client's own shell runs first
	Steps   []step

	Bed, Clients, Path string
}

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != inside {
		testbed.Main(m)
	} else if err := runInside(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run returns what the model was told about each step.
func (s session) run(t *testing.T, b *testbed.Bed) []string {
	t.Helper()
	s.Bed, s.Clients = b.Root, testbed.ToolsDir()+"/clients"
	s.Path = "/home/realgit:/home/prefix/bin:/usr/bin:/bin:/usr/sbin:/sbin:" + filepath.Dir(testbed.Need(t, "node"))
	testbed.Need(t, "ip")
	unshare := []string{testbed.Need(t, "unshare"), "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"}
	_, missing := os.Stat(s.Clients + "/" + clients[s.Client].program)
	if err := errors.Join(missing, exec.Command(unshare[0], append(unshare[1:], "true")...).Run()); err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs root, namespaces and the clients that scripts/tools installs: %v", err)
	}
	self, _ := os.Executable()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var output strings.Builder
	cmd := exec.CommandContext(ctx, unshare[0], append(unshare[1:], self, inside)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"PATH=" + s.Path}, strings.NewReader(encode(s)), &output
	report, err := cmd.Output()
	var told []string
	if err = errors.Join(err, json.Unmarshal(report, &told)); err != nil || len(told) != len(s.Steps) {
		t.Fatalf("%s did not follow the script: %v\n%s\n%s", s.Client, err, report, &output)
	}
	return told
}

// isolate hides the machine's homes and profiles, and lets writes to /etc go nowhere.
const isolate = `
ip link set lo up
mkdir -p "$1/clients" "$1/etc"
mount -n --bind "$2" "$1/clients"
mount -n --rbind "$1" /home
mount -n -t tmpfs none /home/etc
mkdir /home/etc/upper /home/etc/work
mount -n -t overlay -o lowerdir=/etc,upperdir=/home/etc/upper,workdir=/home/etc/work none /etc
[ ! -d /etc/profile.d ] || mount -n -t tmpfs none /etc/profile.d
`

func runInside() error {
	var s session
	if err := json.NewDecoder(os.Stdin).Decode(&s); err != nil {
		return err
	}
	if links, err := net.Interfaces(); err != nil || os.Getpid() != 1 || len(links) != 1 || links[0].Flags&net.FlagLoopback == 0 {
		return errors.New("not in fresh namespaces with only loopback")
	}
	if err := start("/", os.Environ(), "sh", "-ec", isolate, "isolate", s.Bed, s.Clients); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", modelAddress)
	if err != nil {
		return err
	}
	m := &model{client: clients[s.Client], steps: s.Steps}
	go func() { _ = http.Serve(listener, m) }()
	if s.Shim {
		s.Path = shimDir + ":" + s.Path
	}
	env := append([]string{"PATH=" + s.Path, "HOME=/home/home", "TMPDIR=/home/tmp", "SHELL=/bin/bash", "LANG=C.UTF-8"}, m.env...)
	launch := []string{"-ec", s.Prepare + "\n" + `exec "$0" "$@"`, "/home/clients/" + m.program}
	err = start(repo, env, "bash", slices.Concat(launch, m.args, s.Args)...)
	m.mu.Lock()
	fmt.Print(encode(m.told))
	return err
}

func start(dir string, env []string, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, os.Stderr, os.Stderr
	return cmd.Run()
}
