/** Lands a model's edit byte-exact and all or nothing, or refuses with what is needed to succeed. */

import { addon } from "./addon.js";
import { useRunner } from "./bridge.js";

export * from "./api.js";

useRunner(async ({ verb, json, blobs, handles }, { signal, onProgress }) => {
  const job = new addon.Job();
  const cancel = () => job.cancel();
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  // Reports have a queue of their own, so the answer has to wait for the empty one that ends them.
  let endReports: () => void;
  const reported = onProgress && new Promise<void>((resolve) => (endReports = resolve));
  let thrown: [unknown] | undefined;
  const report = (at: string) => {
    try {
      if (at === "") endReports();
      else if (!thrown) onProgress?.(JSON.parse(at));
    } catch (error) {
      thrown = [error];
      cancel();
    }
  };
  try {
    const answer = await job.run(verb, json, blobs, handles, onProgress && report);
    await reported;
    if (thrown) throw thrown[0];
    return answer;
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
});
