import { type Answer, asText, call, Queue, type Ref } from "./bridge.js";
import type { Output, Tool } from "./results.js";

/** Runs one conversation's tool calls, and remembers which version of each file it has seen. */
export class Session {
  readonly tools: Tool[];
  /** A few sentences about the tools as a whole, for the system prompt. */
  readonly instructions: string;
  readonly #ref: Ref;
  readonly #queue = new Queue();

  /** @internal */
  constructor({ value, ref }: Answer<Pick<Session, "tools" | "instructions">>) {
    this.tools = value.tools;
    this.instructions = value.instructions;
    this.#ref = ref;
  }

  /** Runs one call, after those before it. `args` may be JSON text. A failure is an `Output` too. */
  async call(name: string, args?: unknown, options?: { signal?: AbortSignal }): Promise<Output> {
    const sent = { session: this.#ref, name, arguments: asText(args), signal: options?.signal };
    return (await this.#queue.add(() => call<Output>("session.call", sent))).value;
  }
}
