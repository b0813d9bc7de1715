import { type Answer, call, type Ref } from "./bridge.js";
import type { Content } from "./options.js";
import type { FileChange, Match, Part, Receipt, Splice } from "./results.js";

/** The exact bytes that `Engine.applyPlan` would write. It never changes. */
export class Plan {
  readonly files: FileChange[];
  readonly matches: Match[];
  readonly warnings: string[];
  readonly diff: string;
  /** @internal */
  readonly ref: Ref;

  /** @internal */
  constructor({ value, ref }: Answer<Receipt>) {
    this.files = value.files;
    this.matches = value.matches;
    this.warnings = value.warnings;
    this.diff = value.diff;
    this.ref = ref;
  }

  /** The content of one of `files` before, unless it is created. */
  async oldBytes(path: string): Promise<Uint8Array | null> {
    return (await this.#call("old_bytes", { path })).blob;
  }

  /** The content of one of `files` after, unless it is deleted. */
  async newBytes(path: string): Promise<Uint8Array | null> {
    return (await this.#call("new_bytes", { path })).blob;
  }

  /** The replacements in one of `files`, in order, as an editor wants them. */
  async splices(path: string): Promise<Splice[]> {
    return (await this.#call<Splice[]>("splices", { path })).value;
  }

  /** The plan edit by edit, for a person to choose from. */
  async parts(): Promise<Part[]> {
    return (await this.#call<Part[]>("parts", {})).value;
  }

  /** The plan of only some `parts`, counted from 0. */
  async select(parts: readonly number[]): Promise<Plan> {
    return new Plan(await this.#call("select", { parts }));
  }

  /** The plan with other content for one of `files`, such as a formatter's output. */
  async withBytes(path: string, content: Content): Promise<Plan> {
    return new Plan(await this.#call("with_bytes", { path, content }));
  }

  #call<T>(verb: string, args: object): Promise<Answer<T>> {
    return call(`plan.${verb}`, { ...args, plan: this.ref });
  }
}
