package runtimes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gitlatch/internal/agent/toolcall"
	"gitlatch/internal/sys/files"
)

const (
	maxPayload = 16 << 20
	maxPath    = 4096
)

// payload is what a runtime sent, in any dialect.
type payload struct {
	runtime *Runtime // the sender, which may have borrowed another runtime's settings
	session string
	call    toolcall.Call
}

// object is a JSON object. Its readers note the first field that has the wrong type.
type object struct {
	fields map[string]any
	fault  *error
}

func (o object) has(names ...string) bool { return o.value(names...) != nil }

// value returns the first of the fields that is there.
func (o object) value(names ...string) any {
	for _, name := range names {
		if value := o.fields[name]; value != nil {
			return value
		}
	}
	return nil
}

func (o object) text(names ...string) string {
	value := o.value(names...)
	text, ok := value.(string)
	if !ok && value != nil {
		o.fail("%s is not a string", names[0])
	}
	return text
}

func (o object) fail(format string, args ...any) {
	*o.fault = cmp.Or(*o.fault, fmt.Errorf(format, args...))
}

func decode(data []byte) (map[string]any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	switch err := decoder.Decode(&value); {
	case err == io.EOF:
		return nil, errors.New("it is empty")
	case err == io.ErrUnexpectedEOF:
		return nil, errors.New("it is cut off")
	case err != nil:
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	fields, ok := value.(map[string]any)
	if !ok || len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return nil, errors.New("it is not one JSON object")
	}
	return fields, nil
}

// read parses a payload that was sent to r's hook, running in dir. After an error, the payload
// holds what could be learnt.
func (r *Runtime) read(stdin io.Reader, dir string) (payload, error) {
	p := payload{runtime: r, call: toolcall.Call{Dir: dir}}
	data, err := io.ReadAll(io.LimitReader(stdin, maxPayload+1))
	if err != nil {
		return p, err
	}
	if len(data) > maxPayload {
		return p, fmt.Errorf("it is larger than %d MB", maxPayload>>20)
	}
	fields, err := decode(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return p, err
	}
	top := object{fields, &err}
	event := top.text("hook_event_name", "hookEventName")
	p.runtime, p.session = r.sender(top), top.text("conversation_id", "session_id", "sessionId")
	p.call.Tool = top.text("tool_name", "toolName")
	if roots, _ := top.value("workspace_roots").([]any); len(roots) > 0 && top.text("cwd") == "" {
		fields["cwd"] = roots[0]
	}
	moveTo(&p.call, top, "cwd")
	input := top.value("tool_input", "toolInput", "toolArgs")
	switch {
	case event == "beforeShellExecution":
		p.call.Tool, input = "Shell", fields
		delete(fields, "cwd")
	case event != "" && !isPreTool(event):
		top.fail("it is for the event %q, and not one that comes before a tool", event)
	case p.call.Tool == "":
		top.fail("it names no tool")
	case top.value("toolInputTruncated") == true && !slices.Contains(shellTools, p.call.Tool):
		// Grok cuts a long input off, perhaps before the file's name. No hook or setting is that long.
		return p, err
	}
	readTool(&p.call, arguments(input, &err))
	return p, err
}

// sender sees through settings that one runtime borrows from another.
func (r *Runtime) sender(top object) *Runtime {
	name := r.Name
	tool, _ := top.value("tool_name").(string)
	switch {
	case top.value("hookEventName") == grokEvent:
		return &grok
	case r.Name != "claude" && r.Name != "copilot":
	case top.has("cursor_version"):
		name = "cursor"
	case slices.Contains(vsCodeTools, tool), top.has("timestamp") && top.has("tool_use_id"):
		return &vsCode
	case top.has("toolName"), top.has("timestamp"):
		name = "copilot"
	}
	sender, _ := Named(name)
	return sender
}

const grokEvent = "pre_tool_use"

func isPreTool(event string) bool {
	return event == "beforeMCPExecution" || event == grokEvent || slices.ContainsFunc(All, func(r Runtime) bool {
		return slices.ContainsFunc(r.Events, func(e Event) bool { return e.Name == event })
	})
}

// arguments returns a tool's input, which Copilot and Cursor may send as a string: of JSON, or a patch.
func arguments(input any, fault *error) object {
	fields, _ := input.(map[string]any)
	if text, ok := input.(string); ok {
		fields, _ = decode([]byte(text))
		if fields == nil {
			fields = map[string]any{"patch": text}
		}
	}
	return object{fields, fault}
}

// moveTo takes the call to the folder that a field names, if any does.
func moveTo(call *toolcall.Call, o object, names ...string) {
	dir := files.Resolve(call.Dir, o.text(names...))
	if len(dir) > maxPath || !strings.HasPrefix(dir, "/") || strings.ContainsRune(dir, 0) {
		o.fail("it names no usable working folder")
		return
	}
	call.Dir = dir
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
