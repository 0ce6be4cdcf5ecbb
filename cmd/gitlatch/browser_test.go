package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"gitlatch/internal/dev/testbed"
)

// WebDriver's codes for keys.
const (
	keyTab    = "\ue004"
	keyEnter  = "\ue007"
	keyEscape = "\ue00c"
	keyDown   = "\ue015"
)

type object = map[string]any

// browser is headless Chromium, driven by WebDriver.
type browser struct {
	t       *testing.T
	session string
}

func newBrowser(t *testing.T, b *testbed.Bed) *browser {
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars", "--disable-ipc-flooding-protection", "--user-data-dir=" + b.Root + "/chromium"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	options := object{"binary": testbed.Need(t, "chromium"), "args": args}
	driver := exec.Command(testbed.Need(t, "chromedriver"), "--port=0")
	driver.Env, driver.SysProcAttr = []string{"HOME=" + b.Root + "/home", "PATH=/usr/bin:/bin", "TZ=UTC"}, &syscall.SysProcAttr{Setpgid: true}
	said, _ := driver.StdoutPipe()
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = syscall.Kill(-driver.Process.Pid, syscall.SIGKILL), driver.Wait() })
	c := &browser{t: t}
	for lines := bufio.NewScanner(said); c.session == "" && lines.Scan(); {
		if _, port, found := strings.Cut(lines.Text(), "successfully on port "); found {
			c.session = "http://127.0.0.1:" + strings.TrimSuffix(port, ".") + "/session"
		}
	}
	var started struct{ SessionID string }
	c.post("", object{"capabilities": object{"alwaysMatch": object{"goog:chromeOptions": options,
		"goog:loggingPrefs": object{"browser": "ALL", "performance": "ALL"}}}}, &started)
	c.session += "/" + started.SessionID
	t.Cleanup(func() { c.request(http.MethodDelete, "", object{}, nil) })
	c.post("/timeouts", object{"script": 180_000}, nil)
	c.resize(1320, 1240)
	return c
}

func (c *browser) post(path string, body object, value any) {
	c.t.Helper()
	c.request(http.MethodPost, path, body, value)
}

func (c *browser) request(method, path string, body object, value any) {
	c.t.Helper()
	encoded, _ := json.Marshal(body)
	request, _ := http.NewRequest(method, c.session+path, bytes.NewReader(encoded))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK || json.Unmarshal(answer, &struct{ Value any }{value}) != nil {
		c.t.Fatalf("%s: %.1000s", path, answer)
	}
}

func (c *browser) devtools(command string, parameters object, value any) {
	c.post("/goog/cdp/execute", object{"cmd": command, "params": parameters}, value)
}

func (c *browser) resize(width, height int) {
	c.devtools("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// open loads a file, and fails if the page asks for anything else or the console has anything to say.
func (c *browser) open(path string) {
	c.post("/url", object{"url": "about:blank"}, nil)
	c.log("performance")
	c.post("/url", object{"url": "file://" + path}, nil)
	c.t.Cleanup(func() {
		requests := 0
		for _, entry := range c.log("performance") {
			isOwn := strings.Contains(entry, `"url":"data:`) || strings.Contains(entry, `"url":"file://`+path+`"`)
			if strings.Contains(entry, `"Network.requestWillBeSent"`) && !isOwn {
				requests++
			}
		}
		if said := c.log("browser"); requests > 0 || len(said) > 0 {
			c.t.Errorf("the page made %d requests, and the console has %q", requests, said)
		}
	})
}

func (c *browser) log(kind string) (messages []string) {
	var entries []struct{ Message string }
	c.post("/se/log", object{"type": kind}, &entries)
	for _, entry := range entries {
		messages = append(messages, entry.Message)
	}
	return messages
}

// eval returns the value of a JavaScript expression, as text.
func (c *browser) eval(expression string) (value string) {
	c.t.Helper()
	c.post("/execute/sync", object{"script": "return String(" + expression + ")", "args": []any{}}, &value)
	return value
}

// shows fails unless what is visible of an element holds each of the texts.
func (c *browser) shows(selector string, texts ...string) {
	c.t.Helper()
	visible := c.eval("document.querySelector(`" + selector + "`)?.innerText")
	testbed.Contains(c.t, strings.Join(strings.Fields(visible), " "), texts...)
}

func (c *browser) press(keys string) {
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	c.post("/actions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": actions}}}, nil)
}

// click clicks as a user would, so the element must be in view or able to scroll there.
func (c *browser) click(selector string) {
	c.t.Helper()
	var element map[string]string
	c.post("/element", object{"using": "css selector", "value": selector}, &element)
	for _, id := range element {
		c.post("/element/"+id+"/click", object{}, nil)
	}
}

// await fails unless a JavaScript expression comes true: the browser tells of some changes a moment later.
func (c *browser) await(expression string) {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); c.eval(expression) != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", expression)
		}
	}
}
