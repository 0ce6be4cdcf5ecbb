package runtimes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlatch/internal/agent/shell"
	"gitlatch/internal/agent/toolcall"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/text"
)

// Tools are known by name whichever runtime calls, since runtimes borrow each other's settings and names.
var (
	shellTools = []string{"Bash", "bash", "Shell", "shell", "run_shell_command", "run_in_terminal", "run_terminal_command", "run_terminal_cmd",
		"PowerShell", "powershell"}
	fileTools = []string{"Write", "write", "write_file", "create", "create_file", "Edit", "edit", "MultiEdit", "multiedit",
		"replace", "StrReplace", "search_replace", "str_replace_editor", "replace_string_in_file", "multi_replace_string_in_file",
		"insert_edit_into_file", "apply_patch", "ApplyPatch", "patch", "Delete"}
	vsCodeTools = []string{"run_in_terminal", "create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"}
	// hostedTools end the names of MCP tools that commit through a hosting service's API.
	hostedTools = []string{"push_files", "update_file", "create_file", "delete_file", "create_commit"}

	folderFields = []string{"workdir", "dir_path", "working_directory", "cwd"}
	pathFields   = []string{"file_path", "filePath", "path"}
)

// readTool fills in what the tool is about to do.
func readTool(call *toolcall.Call, input object) {
	switch tool := call.Tool; {
	case slices.Contains(shellTools, tool):
		call.Shell = input.text("command")
		if call.Shell == "" {
			input.fail("the shell tool %s has no command", tool)
		}
		moveTo(call, input, folderFields...)
		call.Edits = shellPatch(call.Shell)
		if strings.EqualFold(tool, "PowerShell") {
			call.Shell = cmp.Or(shell.FromPowerShell(call.Shell), ":")
		}
	case slices.Contains(fileTools, tool) && !input.has("branch"):
		call.Edits = readEdits(tool, input)
	case slices.ContainsFunc(hostedTools, func(end string) bool { return strings.HasSuffix(tool, end) }):
		call.Hosted = readHosted(tool, input)
	default:
		readUnknown(call, input)
	}
}

// readUnknown takes a tool that carries a command for a shell. Its fields may be anything, so none is an error.
func readUnknown(call *toolcall.Call, input object) {
	input.fault = new(error)
	if task, ok := input.value("task").(map[string]any); ok { // VS Code's create_and_run_task
		input.fields = task
	}
	switch command := input.value("command", "cmd", "commandLine", "command_line", "CommandLine").(type) {
	case string:
		call.Shell = command + quoteAll(input.value("args"))
	case []any:
		call.Shell = quoteAll(command)
	}
	if call.Shell != "" {
		call.MaybeProse = true
		moveTo(call, input, folderFields...)
	}
}

// quoteAll returns a list of arguments as shell words, each after a space.
func quoteAll(list any) string {
	var line strings.Builder
	items, _ := list.([]any)
	for _, item := range items {
		line.WriteString(" " + text.Quote(fmt.Sprint(item)))
	}
	return line.String()
}

// readEdits goes by the fields, because Copilot sends every kind of edit under Claude's name Edit.
func readEdits(tool string, input object) []toolcall.Edit {
	path := input.text(pathFields...)
	steps, several := input.value("edits", "replacements").([]any)
	var edits []toolcall.Edit
	switch {
	case several:
		for _, step := range steps {
			fields := arguments(step, input.fault)
			edits = append(edits, readEdit(cmp.Or(fields.text(pathFields...), path), fields))
		}
		return edits
	case path == "":
		edits = parsePatch(input.text("patch", "patchText", "input", "command"))
		if len(edits) == 0 {
			input.fail("the file tool %s names no file", tool)
		}
		return edits
	case input.value("command") == "view":
		return nil
	case tool == "Delete":
		return []toolcall.Edit{{Path: path, Delete: true}}
	}
	return []toolcall.Edit{readEdit(path, input)}
}

func readEdit(path string, input object) toolcall.Edit {
	if path == "" {
		input.fail("an edit names no file")
	}
	edit := toolcall.Edit{Path: path, Old: input.text("old_string", "oldString", "old_str")}
	edit.New = input.text("content", "contents", "file_text", "new_string", "newString", "new_str", "insert_text", "code")
	edit.Partial = input.has("insert_line")
	// In VS Code's insert_edit_into_file, a comment stands for the parts that stay.
	if start, _, elided := strings.Cut(edit.New, "...existing code..."); elided && input.has("code") {
		edit.Partial = !hooks.Idle(start) || !strings.Contains(start, "exit")
	}
	return edit
}

// readHosted returns nil for a tool of such a name that works on something other than a repository.
func readHosted(tool string, input object) *toolcall.Hosted {
	owner, _ := input.value("owner").(string)
	repo, _ := input.value("repo", "repository_full_name", "repo_full_name", "repository").(string)
	project, _ := input.value("project_id").(string) // GitLab's: a number, or a path that may be escaped
	if owner != "" && repo != "" {
		repo = owner + "/" + repo
	}
	repo = cmp.Or(repo, strings.ReplaceAll(project, "%2F", "/"))
	onlyCommits := strings.HasSuffix(tool, "push_files") || strings.HasSuffix(tool, "create_or_update_file")
	switch {
	case !onlyCommits && !input.has("branch") && (repo == "" || project != ""):
		return nil
	case !strings.Contains(repo, "/"):
		return &toolcall.Hosted{}
	}
	return &toolcall.Hosted{Repo: repo}
}
