// Written by `gitlatch setup opencode`, which also removes it.
import { spawnSync } from "node:child_process";

const gitlatch = GITLATCH_PATH;

// Throwing blocks the tool, so anything but a clean exit does.
function check(tool, args, session, directory) {
  const call = { session_id: session, cwd: directory ?? process.cwd(), tool_name: tool, tool_input: args };
  const result = spawnSync(gitlatch, ["hook", "opencode"], {
    input: JSON.stringify(call),
    encoding: "utf8",
    timeout: TIMEOUT_MS,
  });
  if (result.status !== 0) {
    const cause = result.error?.message ?? result.signal ?? `status ${result.status}`;
    throw new Error(result.stderr || `gitlatch: refused: the hook did not run (${cause}). Stop and tell the user.`);
  }
}

// OpenCode 1 calls server, and OpenCode 2 calls setup.
export default {
  id: "gitlatch",
  async server({ directory }) {
    return {
      "tool.execute.before": async (input, output) => check(input.tool, output.args, input.sessionID, directory),
    };
  },
  async setup(context) {
    // Late releases of OpenCode 1 call this too, with no tools in the context.
    await context.tool?.hook("execute.before", (event) =>
      check(event.tool, event.input, event.sessionID, context.location?.directory),
    );
  },
};
