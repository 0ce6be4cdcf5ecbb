// Package clients has only tests. They run the real Claude Code, Codex, Gemini CLI, Copilot CLI and
// OpenCode against a scripted model, in namespaces where there is no network but loopback.
package clients
