/** The part of gixedit that needs no disk, for browsers and edge workers. */

import { useRunner } from "./bridge.js";
import { ToolError } from "./errors.js";
import instantiate, { Call } from "./module.js";

export * from "./api.js";

type Source = WebAssembly.Module | BufferSource | Response | URL | string;

/** Loads the module, by default from beside this file. Await it once, before any other call. */
export async function init(source?: Source | Promise<Source>): Promise<void> {
  await instantiate(source === undefined ? undefined : { module_or_path: source });
  useRunner(async ({ verb, json, blobs, handles }, { signal }) => {
    try {
      const call = new Call(verb, json);
      blobs.forEach((blob) => call.blob(blob));
      handles.forEach((handle) => call.handle(handle));
      if (signal?.aborted) call.cancel();
      const [failed, result, blob, handle] = call.run();
      return { failed, json: result, blob, handle };
    } catch (cause) {
      // Here a panic cannot unwind, so it arrives as a trap.
      throw ToolError.of("INTERNAL", "bug", `a bug in gixedit, or too little memory: ${cause}`);
    }
  });
}
