// The options of the calls. Lengths of time are in seconds.
import type { Outcome, Progress } from "./results.js";

export type Content = string | Uint8Array;
export type Files = Readonly<Record<string, Content>> | ReadonlyMap<string, Content>;
export type Format = "json" | "call" | "blocks" | "patch" | "diff" | "whole";
export type Toolset = "agent" | "text-editor" | "read-edit-write" | "apply-patch" | "full";

/** What every call of an engine takes. */
export interface CallOptions {
  /** Stops the call as `cancelled`. One that is already putting files in place finishes. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** What the host allows. No request can change it. */
export interface Policy {
  agent?: string;
  mount?: string;
  readOnly?: boolean;
  allowForce?: boolean;
  allowPrograms?: boolean;
  deny?: readonly string[];
  sensitive?: readonly string[];
  historyBytes?: number;
  limits?: { fileBytes?: number; requestBytes?: number; edits?: number };
  lockTimeout?: number;
}

/** The policy, and the settings of an engine on disk. */
export interface Config extends Policy {
  root?: string;
  stateDir?: string;
  stateInMemory?: boolean;
  sync?: boolean;
  /** Whether a commit or a checkout runs git's hooks. */
  hooks?: boolean;
}

export interface ParseOptions {
  format?: Format;
  /** The file for edits that name none. */
  path?: string;
}

/** Each overrides the reply's option of the same name. */
export interface RequestOptions extends ParseOptions, CallOptions {
  dryRun?: boolean;
  match?: "tolerant" | "exact";
  force?: boolean | readonly string[];
  base?: Readonly<Record<string, string>>;
  onStale?: "merge" | "refuse";
  key?: string;
  check?: "off" | "warn" | "reject";
  encoding?: string;
  agent?: string;
  message?: string;
}

export interface QueryOptions extends CallOptions {
  /** An editor's unsaved files, which take the place of those on disk. */
  buffers?: Files;
}

export interface ViewOptions extends QueryOptions {
  /** The first and last line. They count from 1, and -1 is the last. */
  lines?: readonly [number, number];
  revision?: string;
}

export interface ListOptions extends QueryOptions {
  depth?: number;
  includeIgnored?: boolean;
}

export interface SearchOptions extends QueryOptions {
  regex?: boolean;
  multiline?: boolean;
  word?: boolean;
  ignoreCase?: boolean;
  paths?: readonly string[];
  globs?: readonly string[];
  includeIgnored?: boolean;
  before?: number;
  after?: number;
  countOnly?: boolean;
  limit?: number;
}

export interface DiffOptions extends QueryOptions {
  paths?: readonly string[];
  stat?: boolean;
  /** A second checkpoint, which takes the place of the present files. */
  to?: string;
}

export interface UndoOptions extends CallOptions {
  /** A checkpoint or an operation, after which all of this agent's are reversed. */
  since?: string;
  force?: boolean;
  dryRun?: boolean;
}

export interface RewindOptions extends CallOptions {
  paths?: readonly string[];
  dryRun?: boolean;
}

export interface LogFilter extends CallOptions {
  agent?: string;
  path?: string;
  since?: Date;
  until?: Date;
  outcome?: Outcome;
  search?: string;
  limit?: number;
}

export interface ReleaseOptions extends CallOptions {
  agent?: string;
}

export interface ReserveOptions extends ReleaseOptions {
  ttl?: number;
  exclusive?: boolean;
  reason?: string;
}

export interface CheckoutOptions extends CallOptions {
  newBranch?: string;
  paths?: readonly string[];
  detach?: boolean;
  force?: boolean;
  dryRun?: boolean;
}

export interface TargetOptions {
  startAt?: string;
  publish?: boolean;
  apiUrl?: string;
  token?: string;
  caFile?: string;
  allowHttp?: boolean;
  timeout?: number;
}
