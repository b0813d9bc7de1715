// What the build scripts share.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** Builds one package, and gives the paths of what it made. It is a release build by default. */
export function cargoBuild(name, flags, env = process.env) {
  const profile = flags.includes("--profile") ? [] : ["--release"];
  const format = "--message-format=json-render-diagnostics";
  const messages = execFileSync(
    env.CARGO ?? "cargo",
    ["build", "--locked", format, "--package", name, ...profile, ...flags],
    { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: 1 << 28 },
  );
  const isOurs = (message) => message.target?.name.replaceAll("_", "-") === name;
  const artifacts = messages.trim().split("\n").map((line) => JSON.parse(line)).filter(isOurs);
  return artifacts.flatMap((artifact) => artifact.filenames ?? []);
}

export function tsc(project) {
  const compiler = "node_modules/typescript/bin/tsc";
  execFileSync(process.execPath, [compiler, "-p", project], { stdio: "inherit" });
}

export function copyLicences(folder) {
  for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) {
    copyFileSync(`../../${name}`, `${folder}/${name}`);
  }
}
