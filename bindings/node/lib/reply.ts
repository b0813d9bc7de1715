// Reading a model's reply, whole or as it streams. Nothing here reads a file.
import { type Answer, asText, call, Queue, type Ref } from "./bridge.js";
import type { Content, Format, ParseOptions, RequestOptions } from "./options.js";
import type { PartialReply } from "./results.js";

type Parsed = Pick<Request, "edits" | "warnings">;

/** A parsed reply. Any call that takes a reply takes this too. */
export class Request {
  readonly edits: Record<string, unknown>[];
  readonly warnings: string[];
  /** @internal */
  readonly ref: Ref;

  /** @internal */
  constructor({ value, ref }: Answer<Parsed>) {
    this.edits = value.edits;
    this.warnings = value.warnings;
    this.ref = ref;
  }
}

/** What a model wrote: text, bytes, or a tool call's arguments. */
export type Reply = Content | Request | object;

/** @internal */
export function withReply(reply: Reply, options?: object): object {
  return { ...options, reply: reply instanceof Request ? reply.ref : asText(reply) };
}

/** Reads a reply in any format, with or without prose around the edits. */
export async function parse(reply: Reply, options?: RequestOptions): Promise<Request> {
  return new Request(await call("reply.parse", withReply(reply, options)));
}

/** What to tell a model in a chat, so that its reply can be applied. */
export async function instructions(format: Format = "blocks"): Promise<string> {
  return (await call<string>("reply.instructions", { format })).value;
}

/** A reply that is still being written. `Engine.preview` shows what it would change. */
export class Stream {
  readonly #queue = new Queue();
  /** The stream with all that was pushed. After a failed push it stays rejected. */
  #ready: Promise<Ref>;
  /** The first half of a surrogate pair, which has no UTF-8 until the second comes. */
  #held = "";

  constructor(options?: ParseOptions) {
    this.#ready = this.#queue.add(async () => (await call("reply.stream", { ...options })).ref);
  }

  /** Adds the next piece, which may end anywhere, even inside a character. */
  push(piece: Content): void {
    let chunk = piece;
    if (typeof piece === "string") {
      const text = this.#held + piece;
      this.#held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      chunk = this.#held ? text.slice(0, -1) : text;
    } else if (piece instanceof Uint8Array) {
      // The caller may fill its buffer again before the call runs.
      chunk = new Uint8Array(piece);
    }
    this.#ready = this.use(async (stream) => {
      await call("reply.push", { stream, chunk });
      return stream;
    });
  }

  /** The finished edits, and the one in progress. */
  async partial(): Promise<PartialReply> {
    return (await this.use((stream) => call<PartialReply>("reply.partial", { stream }))).value;
  }

  /** Gives exactly what `parse` gives for all that was pushed. */
  async finish(): Promise<Request> {
    return new Request(await this.use((stream) => call<Parsed>("reply.finish", { stream })));
  }

  /** @internal */
  use<T>(work: (stream: Ref) => Promise<T>): Promise<T> {
    const ready = this.#ready;
    return this.#queue.add(() => ready.then(work));
  }
}
