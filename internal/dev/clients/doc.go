// Package clients has only tests. They run the real Claude Code, Codex and Gemini CLI against a
// scripted model, in namespaces where there is no network but loopback.
package clients
