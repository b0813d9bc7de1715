/** Names the addon that fits this process, as in `linux-x64-glibc` or `darwin-arm64`. */
export function platform(): string {
  const name = `${process.platform}-${process.arch}`;
  if (process.platform !== "linux") return name;
  // A report would otherwise look up the host name of every open socket.
  const report = process.report as typeof process.report & { excludeNetwork?: boolean };
  const before = report.excludeNetwork ?? false;
  report.excludeNetwork = true;
  const { header } = report.getReport() as { header: { glibcVersionRuntime?: string } };
  report.excludeNetwork = before;
  return `${name}-${header.glibcVersionRuntime ? "glibc" : "musl"}`;
}
