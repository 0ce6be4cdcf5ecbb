package runtimes

import (
	"cmp"
	"slices"
	"strings"

	"gitlatch/internal/agent/toolcall"
)

// Tools are known by name whichever runtime calls, since runtimes borrow each other's settings and names.
var (
	shellTools = []string{"Bash", "bash", "Shell", "shell", "run_shell_command"}
	fileTools  = []string{"Write", "write", "write_file", "create", "Edit", "edit", "MultiEdit", "multiedit",
		"replace", "StrReplace", "str_replace_editor", "apply_patch", "patch", "Delete"}
	// hostedTools end the names of MCP tools that commit through a hosting service's API.
	hostedTools = []string{"push_files", "update_file", "create_file", "delete_file", "create_commit"}
)

// readTool fills in what the tool is about to do. Other tools are left empty, and so pass.
func readTool(call *toolcall.Call, input object) {
	switch tool := call.Tool; {
	case slices.Contains(shellTools, tool), tool == "Monitor" && input.has("command"):
		if call.Shell = input.text("command"); call.Shell == "" {
			input.fail("the shell tool %s has no command", tool)
		}
		moveTo(call, input, "workdir", "dir_path", "working_directory", "cwd")
		call.Edits = shellPatch(call.Shell)
	case slices.Contains(fileTools, tool):
		call.Edits = readEdits(tool, input)
	case slices.ContainsFunc(hostedTools, func(end string) bool { return strings.HasSuffix(tool, end) }):
		call.Hosted = readHosted(tool, input)
	}
}

// readEdits goes by the fields, because Copilot sends every kind of edit under Claude's name Edit.
func readEdits(tool string, input object) []toolcall.Edit {
	edit := toolcall.Edit{Path: input.text("file_path", "filePath", "path")}
	switch steps, several := input.value("edits").([]any); {
	case edit.Path == "":
		edits := parsePatch(input.text("patch", "patchText", "input", "command"))
		if len(edits) == 0 {
			input.fail("the file tool %s names no file", tool)
		}
		return edits
	case input.value("command") == "view":
		return nil
	case tool == "Delete":
		edit.Delete = true
	case several:
		var edits []toolcall.Edit
		for _, step := range steps {
			edits = append(edits, withText(edit, arguments(step, input.fault)))
		}
		return edits
	default:
		edit = withText(edit, input)
	}
	return []toolcall.Edit{edit}
}

func withText(edit toolcall.Edit, input object) toolcall.Edit {
	edit.Old = input.text("old_string", "oldString", "old_str")
	edit.New = input.text("content", "contents", "file_text", "new_string", "newString", "new_str", "insert_text")
	edit.Partial = input.has("insert_line")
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
