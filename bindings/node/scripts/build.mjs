// Builds the addon for this machine, and the JavaScript. Arguments go to `cargo build`.
import { copyFileSync, rmSync } from "node:fs";

import { cargoBuild, copyLicences, tsc } from "./tools.mjs";

rmSync("dist/node", { recursive: true, force: true });
tsc("tsconfig.json");
copyLicences(".");

const { platform } = await import("../dist/node/platform.js");
const built = cargoBuild("gixedit-node", process.argv.slice(2));
const addon = `gixedit.${platform()}.node`;
// Writing over a library would crash the processes that have it loaded.
rmSync(addon, { force: true });
copyFileSync(built.find((file) => /\.(so|dylib|dll)$/.test(file)), addon);
