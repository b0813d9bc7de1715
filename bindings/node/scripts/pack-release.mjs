// Packs one package for each gixedit.PLATFORM.node in this folder, and a main package that has no
// addon but depends on them all. npm then installs only the one that fits.
// A package also gets the command, if there is a gixedit.PLATFORM.program.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { copyLicences } from "./tools.mjs";

const destination = resolve(process.argv[2] ?? ".");
const main = JSON.parse(fs.readFileSync("package.json", "utf8"));
const { version, license } = main;

/** `files` maps each name in the package to its source. */
function pack(manifest, files) {
  const folder = fs.mkdtempSync(join(tmpdir(), "gixedit-"));
  fs.writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  for (const [name, source] of Object.entries(files)) {
    fs.cpSync(source, join(folder, name), { recursive: true });
  }
  copyLicences(folder);
  execFileSync("npm", ["pack", "--silent", "--pack-destination", destination], { cwd: folder });
  fs.rmSync(folder, { recursive: true });
}

fs.mkdirSync(destination, { recursive: true });
const optionalDependencies = {};
for (const addon of fs.readdirSync(".").filter((name) => name.endsWith(".node"))) {
  const platform = addon.split(".")[1];
  const [os, cpu, libc] = platform.split("-");
  const name = `gixedit-${platform}`;
  const fits = { os: [os], cpu: [cpu], libc: libc && [libc] };
  const description = `The gixedit addon for ${platform}`;
  const program = `gixedit.${platform}.program`;
  const files = { [addon]: addon, ...(fs.existsSync(program) && { gixedit: program }) };
  pack({ name, version, description, license, main: addon, ...fits }, files);
  optionalDependencies[name] = version;
}
const scripts = { postinstall: "node dist/node/link-command.js" };
const manifest = { ...main, scripts, optionalDependencies };
delete manifest.devDependencies;
delete manifest.overrides;
pack(manifest, { dist: "dist", "README.md": "README.md" });
