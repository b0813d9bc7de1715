// Packs one package for each gixedit.PLATFORM.node in this folder, and a main package that has no
// addon but depends on them all. npm then installs only the one that fits.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { copyLicences } from "./tools.mjs";

const destination = resolve(process.argv[2] ?? ".");
const main = JSON.parse(fs.readFileSync("package.json", "utf8"));
const { version, license } = main;

function pack(manifest, files) {
  const folder = fs.mkdtempSync(join(tmpdir(), "gixedit-"));
  fs.writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  files.forEach((file) => fs.cpSync(file, join(folder, file), { recursive: true }));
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
  pack({ name, version, description, license, main: addon, ...fits }, [addon]);
  optionalDependencies[name] = version;
}
const manifest = { ...main, scripts: undefined, optionalDependencies };
delete manifest.devDependencies;
delete manifest.overrides;
pack(manifest, ["dist", "README.md"]);
