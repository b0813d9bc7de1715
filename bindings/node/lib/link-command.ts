// Runs when a release is installed. It puts the platform's `gixedit` program in place of the
// command that starts through Node, which stays wherever this cannot or does not run.
import { chmodSync, copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";

import { platform } from "./platform.js";

// The other package managers, and npm on Windows, start the command with `node` whatever it is.
if (process.platform !== "win32" && process.env["npm_config_user_agent"]?.startsWith("npm/")) {
  const command = join(__dirname, "command.js");
  const copy = `${command}.new`;
  try {
    copyFileSync(require.resolve(`gixedit-${platform()}/gixedit`), copy);
    chmodSync(copy, 0o755);
    renameSync(copy, command);
  } catch (error) {
    console.warn(`gixedit's command will start through Node: ${String(error)}`);
  }
}
