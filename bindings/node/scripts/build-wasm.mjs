// Builds `gixedit/wasm`. It needs Rust's wasm32-unknown-unknown target, unless it is given a
// module that is already built.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";

import { cargoBuild, tsc } from "./tools.mjs";

const build = () => cargoBuild("gixedit-wasm", ["--target", "wasm32-unknown-unknown"]);
const module = process.argv[2] ?? build().find((file) => file.endsWith(".wasm"));
const [generator] = cargoBuild("gixedit-wasm-glue", ["--profile", "dev"]);

rmSync("dist/wasm", { recursive: true, force: true });
tsc("tsconfig.wasm.json");
execFileSync(generator, [module, "dist/wasm"], { stdio: "inherit" });
writeFileSync("dist/wasm/package.json", '{ "type": "module" }\n');
