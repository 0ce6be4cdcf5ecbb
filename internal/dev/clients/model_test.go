package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// step is one tool call that the model makes: a shell command, or else a write to a file.
type step struct {
	Shell, Path, Content string
	Meanwhile            string // a command run outside the client, just before
}

type object = map[string]any

// client is how to start a real client, and how its model's API is spoken.
type client struct {
	program  string // below the clients' folder
	runtime  string // its name to gitlatch
	args     []string
	env      []string
	route    string
	toolCall func(id string, s step) []object // the events that ask for it
	done     []object
	// result returns the id and the content, if an object in a request is a tool's result.
	result func(object) (id, content any)
}

const (
	prompt       = "Follow the script."
	dummyKey     = "not-a-key"
	modelAddress = "127.0.0.1:8080" // free, since each session has its own network
	modelURL     = "http://" + modelAddress
)

var clients = map[string]client{
	"claude": {
		program: "node_modules/.bin/claude", runtime: "claude",
		args:  []string{"-p", prompt, "--permission-mode", "default", "--allowedTools", "Bash,Write"},
		env:   []string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=" + dummyKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		route: "/v1/messages",
		toolCall: func(id string, s step) []object {
			name, input := "Bash", object{"command": s.Shell}
			if s.Path != "" {
				name, input = "Write", object{"file_path": s.Path, "content": s.Content}
			}
			return claudeMessage(id, "tool_use", object{"type": "tool_use", "id": id, "name": name, "input": object{}},
				object{"type": "input_json_delta", "partial_json": encode(input)})
		},
		done:   claudeMessage("last", "end_turn", object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "finished"}),
		result: func(o object) (any, any) { return o["tool_use_id"], o["content"] },
	},
	"codex": {
		program: "node_modules/.bin/codex", runtime: "codex",
		args: []string{"exec", prompt, "--model", "gpt-5.5", "-c", "model_provider=script", "-c", "features.plugins=false", "-c", "features.apps=false",
			"-c", "features.daemon_auto_start=false", "-c", "check_for_update_on_startup=false", "-c", "analytics.enabled=false",
			"-c", `model_providers.script={name="script",base_url="` + modelURL + `/v1",env_key="SCRIPT_KEY",wire_api="responses"}`},
		env:   []string{"SCRIPT_KEY=" + dummyKey},
		route: "/responses",
		toolCall: func(id string, s step) []object {
			if s.Path != "" {
				patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", s.Path, s.Content)
				return codexResponse(object{"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": patch})
			}
			return codexResponse(object{"type": "function_call", "call_id": id, "name": "exec_command", "arguments": encode(object{"cmd": s.Shell})})
		},
		done:   codexResponse(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "finished"}}}),
		result: func(o object) (any, any) { return o["call_id"], o["output"] },
	},
	"gemini": {
		program: "node_modules/.bin/gemini", runtime: "gemini",
		args:  []string{"-p", prompt, "--model", "gemini-2.5-flash", "--approval-mode", "yolo"},
		env:   []string{"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=" + dummyKey},
		route: ":streamGenerateContent",
		toolCall: func(id string, s step) []object {
			name, args := "run_shell_command", object{"command": s.Shell}
			if s.Path != "" {
				name, args = "write_file", object{"file_path": s.Path, "content": s.Content}
			}
			return geminiCandidate(object{"functionCall": object{"id": id, "name": name, "args": args}})
		},
		done:   geminiCandidate(object{"text": "finished"}),
		result: func(o object) (any, any) { return o["id"], o["response"] },
	},
	"copilot": chatClient(client{
		program: "copilot/node_modules/@github/copilot-" + platform + "/copilot", runtime: "copilot",
		args: []string{"-p", prompt, "--allow-all"},
		env: []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1", "COPILOT_PROVIDER_API_KEY=" + dummyKey,
			"COPILOT_MODEL=script", "COPILOT_AUTO_UPDATE=false"},
	}, "bash", "create", "path", "file_text"),
	"opencode1": chatClient(client{
		program: "opencode1/node_modules/opencode-" + platform + "/bin/opencode", runtime: "opencode",
		args: []string{"run", prompt}, env: openCodeOffline,
	}, "bash", "write", "filePath", "content"),
	"opencode2": chatClient(client{
		program: "opencode2/node_modules/@opencode/cli-" + platform + "/bin/opencode", runtime: "opencode",
		args: []string{"run", "--standalone", prompt}, env: openCodeOffline,
	}, "shell", "write", "path", "content"),
}

var (
	platform        = "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	openCodeOffline = []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_fetch_retries=0", "npm_config_offline=true"}
)

// chatClient makes a client speak OpenAI's chat completions, given the names of its tools and fields.
func chatClient(c client, shellTool, writeTool, pathField, contentField string) client {
	c.route = "/chat/completions"
	c.toolCall = func(id string, s step) []object {
		name, args := shellTool, object{"command": s.Shell, "description": "a step"}
		if s.Path != "" {
			name, args = writeTool, object{pathField: s.Path, contentField: s.Content}
		}
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": name, "arguments": encode(args)}}
		return chatChunks(object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls")
	}
	c.done = chatChunks(object{"role": "assistant", "content": "finished"}, "stop")
	c.result = func(o object) (any, any) { return o["tool_call_id"], o["content"] }
	return c
}

func chatChunks(delta object, finish string) []object {
	usage := object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
	return []object{
		{"id": "script", "object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta}}},
		{"id": "script", "object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}, "usage": usage},
	}
}

func claudeMessage(id, stop string, block, delta object) []object {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "script", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func codexResponse(item object) []object {
	response := object{"id": "script"}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}
}

func geminiCandidate(part object) []object {
	return []object{{"candidates": []object{{"finishReason": "STOP", "content": object{"role": "model", "parts": []object{part}}}}}}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// model asks for each step in turn, and keeps what it is told about each.
type model struct {
	client
	steps []step

	mu   sync.Mutex
	told []string
}

func (m *model) nextID() string { return fmt.Sprintf("step_%d_", len(m.told)) }

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request object
	if json.NewDecoder(r.Body).Decode(&request) != nil || !strings.HasSuffix(r.URL.Path, m.route) {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listen(request)
	events := m.done
	// A request without tools asks for a title.
	if len(m.told) < len(m.steps) && (request["tools"] != nil || m.runtime != "opencode") {
		next := m.steps[len(m.told)]
		_ = exec.Command("sh", "-c", next.Meanwhile).Run()
		events = m.toolCall(m.nextID(), next)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if event["type"] != nil {
			fmt.Fprintf(w, "event: %s\n", event["type"])
		}
		_, _ = io.WriteString(w, "data: "+encode(event)+"\n\n")
	}
}

// listen searches a request for the result of the step that was last asked for.
func (m *model) listen(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			m.listen(child)
		}
	case object:
		if id, content := m.result(node); content != nil && strings.Contains(fmt.Sprint(id), m.nextID()) {
			m.told = append(m.told, fmt.Sprint(content))
		}
		for _, child := range node {
			m.listen(child)
		}
	}
}
