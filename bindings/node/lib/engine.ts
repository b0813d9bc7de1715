import { type Answer, call, type Ref } from "./bridge.js";
import type * as o from "./options.js";
import { Plan } from "./plan.js";
import { type Reply, Stream, withReply } from "./reply.js";
import type * as r from "./results.js";
import { Session } from "./session.js";

/** Applies requests to a work tree, to files in memory, or to a branch. */
export class Engine {
  readonly #ref: Ref;

  private constructor({ ref }: Answer<unknown>) {
    this.#ref = ref;
  }

  /** Opens the work tree around `folder`, where relative paths start. */
  static async open(folder = ".", config?: o.Config): Promise<Engine> {
    return new Engine(await call("open.folder", { ...config, folder }));
  }

  /** An engine on a map from paths to contents, which touches no disk. */
  static async inMemory(files?: o.Files, policy?: o.Policy): Promise<Engine> {
    return new Engine(await call("open.memory", { ...policy, files }));
  }

  /** The same engine on a target such as `branch:topic` or `github:OWNER/REPO@BRANCH`. */
  async at(address: string, options?: o.TargetOptions): Promise<Engine> {
    return new Engine(await this.#call("at", { ...options, address }));
  }

  /** The same engine on the target that an operation in the log went to. */
  async atOperation(id: string, options?: o.TargetOptions): Promise<Engine> {
    return new Engine(await this.#call("at_operation", { ...options, id }));
  }

  /** Tools for one conversation, or `only` those with these names. */
  async session(toolset: o.Toolset = "agent", only?: readonly string[]): Promise<Session> {
    return new Session(await call("session.open", { engine: this.#ref, toolset, only }));
  }

  /** Applies all the edits in a reply, or rejects with a `ToolError` and changes nothing. */
  async apply(reply: Reply, options?: o.RequestOptions): Promise<r.Receipt> {
    return this.#value("apply", withReply(reply, options));
  }

  /** Like `apply`, and commits the changed files with `message`. */
  async applyAndCommit(reply: Reply, options?: o.RequestOptions): Promise<r.Receipt> {
    return this.#value("apply_and_commit", withReply(reply, options));
  }

  /** Works out what a reply would write, and writes nothing. */
  async prepare(reply: Reply, options?: o.RequestOptions & o.QueryOptions): Promise<Plan> {
    return new Plan(await this.#call("prepare", withReply(reply, options)));
  }

  /** Writes exactly the planned bytes, or is `stale` if a file has changed since. */
  async applyPlan(plan: Plan, options?: o.CallOptions): Promise<r.Receipt> {
    return this.#value("apply_plan", { ...options, plan: plan?.ref });
  }

  /** Starts to read a reply that is still being written, as `new Stream` does. */
  stream(options?: o.ParseOptions): Stream {
    return new Stream(options);
  }

  /** What a stream would change so far. It rejects once the reply is bound to be refused. */
  async preview(stream: Stream, options?: o.QueryOptions): Promise<r.Preview> {
    const ask = (ref?: Ref) => this.#value<r.Preview>("preview", { ...options, stream: ref });
    return stream instanceof Stream ? stream.use(ask) : ask();
  }

  /** Reverses an operation, by default this agent's last, and keeps later changes. */
  undo(id?: string | null, options?: o.UndoOptions): Promise<r.Receipt> {
    return this.#value("undo", { ...options, id });
  }

  /** Works out what `undo` would write. */
  async prepareUndo(id?: string | null, options?: o.CallOptions): Promise<Plan> {
    return new Plan(await this.#call("prepare_undo", { ...options, id }));
  }

  /** Records every file that is not ignored, for `diff` and `rewind`. */
  checkpoint(label?: string | null, options?: o.CallOptions): Promise<r.Checkpoint> {
    return this.#value("checkpoint", { ...options, label });
  }

  /** Makes the files as a checkpoint has them, whoever changed them since. */
  rewind(id: string, options?: o.RewindOptions): Promise<r.Receipt> {
    return this.#value("rewind", { ...options, id });
  }

  /** Records what any program changes during `work` as one undoable operation, even if it throws. */
  async run(
    label: string | null,
    work: (start: r.Checkpoint) => unknown,
    options?: o.CallOptions,
  ): Promise<r.Receipt> {
    const { value: start, ref: run } = await this.#call<r.Checkpoint>("begin_run", { ...options, label });
    let receipt: r.Receipt;
    try {
      await work(start);
    } finally {
      receipt = await this.#value("finish_run", { run });
    }
    return receipt;
  }

  /** The operations, newest first, refusals included. */
  log(filter?: o.LogFilter): Promise<r.Operation[]> {
    return this.#value("log", { ...filter });
  }

  /** One operation, with its diff. */
  operation(id: string, options?: o.CallOptions): Promise<r.Operation> {
    return this.#value("operation", { ...options, id });
  }

  /** Drops the history's old content of one path or of all, and gives its size in bytes. */
  purge(path?: string, options?: o.CallOptions): Promise<number> {
    return this.#value("purge", { ...options, path });
  }

  /** A path as results give it: from the root, with links resolved. */
  resolve(path: string, options?: o.CallOptions): Promise<string> {
    return this.#value("resolve", { ...options, path });
  }

  /** A file's bytes. */
  async read(path: string, options?: o.CallOptions): Promise<Uint8Array> {
    return (await this.#call("read", { ...options, path })).blob ?? new Uint8Array();
  }

  /** A text file, or some lines of it. */
  view(path: string, options?: o.ViewOptions): Promise<r.View> {
    return this.#value("view", { ...options, path });
  }

  /** The entries of a folder, or those that match a glob, less what is ignored. */
  list(path = "", options?: o.ListOptions): Promise<r.Listing> {
    return this.#value("list", { ...options, path });
  }

  /** Finds lines in the text files that are not ignored. */
  search(pattern: string, options?: o.SearchOptions): Promise<r.Matches> {
    return this.#value("search", { ...options, pattern });
  }

  /** How the files differ from `HEAD`, another revision or a checkpoint. */
  diff(revision?: string | null, options?: o.DiffOptions): Promise<r.Changes> {
    return this.#value("diff", { ...options, revision });
  }

  /** Keeps other agents off the paths that match these globs. */
  reserve(patterns: readonly string[], options?: o.ReserveOptions): Promise<r.Reservation[]> {
    return this.#value("reserve", { ...options, patterns });
  }

  /** The reservations that would be in the way of `reserve`. */
  conflicts(patterns: readonly string[], options?: o.ReserveOptions): Promise<r.Conflict[]> {
    return this.#value("conflicts", { ...options, patterns });
  }

  /** Gives up these reservations, or all that the agent holds. */
  release(ids?: readonly string[] | null, options?: o.ReleaseOptions): Promise<r.Reservation[]> {
    return this.#value("release", { ...options, ids });
  }

  /** Does what `git checkout` does, all or nothing and undoably. */
  checkout(revision?: string | null, options?: o.CheckoutOptions): Promise<r.CheckedOut> {
    return this.#value("checkout", { ...options, revision });
  }

  /** The local branches. */
  branches(options?: o.CallOptions): Promise<r.Branch[]> {
    return this.#value("branches", { ...options });
  }

  /** Makes a branch at `start` or at `HEAD`, and does not switch to it. */
  createBranch(name: string, start?: string, options?: o.CallOptions): Promise<r.Branch> {
    return this.#value("create_branch", { ...options, name, start });
  }

  /** How the work tree and the index differ from `HEAD`. */
  status(options?: o.CallOptions): Promise<r.Status> {
    return this.#value("status", { ...options });
  }

  /** Commits these paths as the work tree has them. Other staged work stays staged. */
  commit(message: string, paths: readonly string[], options?: o.CallOptions): Promise<r.Committed> {
    return this.#value("commit", { ...options, message, paths });
  }

  /** Concludes an unfinished merge, cherry-pick or revert, and takes in `paths` too. */
  commitMerge(
    message?: string | null,
    paths?: readonly string[],
    options?: o.CallOptions,
  ): Promise<r.Committed> {
    return this.#value("commit_merge", { ...options, message, paths });
  }

  /** What works here, and how to mend what does not. */
  doctor(): Promise<r.Finding[]> {
    return this.#value("doctor", {});
  }

  #call<T>(verb: string, args: object): Promise<Answer<T>> {
    return call(`engine.${verb}`, { ...args, engine: this.#ref });
  }

  async #value<T>(verb: string, args: object): Promise<T> {
    return (await this.#call<T>(verb, args)).value;
  }
}
