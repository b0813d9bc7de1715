// What calls give. Each has the fields of its Rust type. Times are in RFC 3339.
import type { ToolError } from "./errors.js";

export type Change = "created" | "modified" | "deleted" | "moved";
export type Outcome = "applied" | "refused" | "rolled_back";
/** Text, or the hex digits of bytes that are not UTF-8. */
export type Text = string | { hex: string };

/** What happened to one file. `before` and `after` are its ids, and `from` its old path. */
export interface FileChange {
  path: string;
  change: Change;
  from?: string;
  before: string | null;
  after: string | null;
  added: number;
  removed: number;
}

/** One place where an edit landed, and `how` much had to be forgiven. */
export interface Match {
  edit: number;
  path: string;
  lines: [number, number];
  how: string;
}

/** What a request did. On a dry run it is what it would do, and `id` is null. */
export interface Receipt {
  id: string | null;
  replayed: boolean;
  undone?: boolean;
  undoes?: string;
  alsoUndoes?: string[];
  files: FileChange[];
  matches: Match[];
  warnings: string[];
  diff: string;
  commit?: string;
  worktree?: string;
  pullRequest?: string;
}

/** What one edit of a plan does at one place. */
export interface Part {
  path: string;
  diff: string;
}

/** A place in a text, counted from 1. */
export interface Position {
  line: number;
  column: number;
  utf16Column: number;
}

/** One replacement in a file's old bytes. `range` and `end` are exclusive. */
export interface Splice {
  range: [number, number];
  start: Position;
  end: Position;
  new: Text;
}

/** The edit that the model is writing at this moment. */
export interface PendingEdit {
  path: string | null;
  old: Text;
  new: Text;
  oldComplete: boolean;
}

/** What a stream holds so far. With an `error`, the reply is bound to be refused. */
export interface PartialReply {
  edits: Record<string, unknown>[];
  pending: PendingEdit | null;
  error: ToolError | null;
}

/** The changes of a reply so far. */
export interface Preview {
  files: FileChange[];
  diff: string;
}

/** Some lines of a file. `id` can be a later request's `base`. */
export interface View {
  path: string;
  id: string;
  lines: [number, number];
  totalLines: number;
  text: string;
  warnings?: string[];
}

/** One entry of a listing. */
export interface Listed {
  path: string;
  kind: "file" | "folder" | "link" | "other";
}

/** The entries of a folder, or those that match a glob. */
export interface Listing {
  entries: Listed[];
  warnings: string[];
}

/** A line that matches, or one beside it. `ranges` count UTF-8 bytes. */
export interface FoundLine {
  line: number;
  text: string;
  isMatch: boolean;
  ranges?: [number, number][];
}

/** The matches in one file. */
export interface FileMatches {
  path: string;
  count: number;
  lines: FoundLine[];
}

/** What a search found. */
export interface Matches {
  files: FileMatches[];
  truncated: boolean;
  warnings: string[];
}

/** How the files differ from an earlier version of them. */
export interface Changes {
  files: FileChange[];
  diff: string;
  warnings: string[];
}

/** A definition in a file. */
export interface Definition {
  name: string;
  kind: string;
  lines: [number, number];
}

/** A file in the log. One that was only named has nothing but its path. */
export interface LoggedFile {
  path: string;
  change?: Change;
  from?: string;
  before?: string;
  after?: string;
  added?: number;
  removed?: number;
}

/** One entry of the log. Only `Engine.operation` fills in `diff`. */
export interface Operation {
  id: string;
  time: string;
  agent: string | null;
  kind: string;
  target: string;
  outcome: Outcome;
  reason?: string;
  message: string | null;
  key: string | null;
  files: LoggedFile[];
  undoes?: string;
  alsoUndoes?: string[];
  undone?: boolean;
  diff?: string;
  expired?: boolean;
  commit?: string;
}

/** A recorded state of the files. `files` counts them. */
export interface Checkpoint {
  id: string;
  files: number;
  warnings: string[];
}

/** One agent's hold on the paths that match one pattern. */
export interface Reservation {
  id: string;
  agentId: string;
  pathPattern: string;
  exclusive: boolean;
  reason: string | null;
  createdAt: string;
  expiresAt: string;
}

/** Another agent's reservation that is in the way. */
export interface Conflict {
  reservationId: string;
  agentId: string;
  pattern: string;
  exclusive: boolean;
  reason: string | null;
  expiresAt: string;
}

/** A path that a checkout or a commit changed. */
export interface PathChange {
  path: string;
  change: Change;
}

/** What a checkout did. An undo brings back the uncommitted content of `saved`. */
export interface CheckedOut {
  id: string | null;
  message: string;
  branch: string | null;
  head: string | null;
  files: PathChange[];
  saved: string[];
  warnings: string[];
}

/** A commit that was made. `id` is the operation's. */
export interface Committed {
  id: string;
  commit: string;
  branch: string | null;
  files: PathChange[];
  warnings: string[];
}

/** A local branch. */
export interface Branch {
  name: string;
  commit: string;
  isCurrent: boolean;
  upstream: string | null;
}

/** One line of `git status --porcelain`. */
export interface FileStatus {
  path: string;
  indexStatus: string;
  worktreeStatus: string;
  originalPath?: string;
  conflicts?: [number, number][];
}

/** How the work tree and the index differ from `HEAD`. */
export interface Status {
  branch: string | null;
  head: string | null;
  upstream: string | null;
  ahead: number;
  behind: number;
  isClean: boolean;
  unfinished?: "merge" | "cherry-pick" | "revert";
  files: FileStatus[];
  warnings?: string[];
}

/** One thing that `Engine.doctor` looked at. */
export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  fix: string | null;
}

/** How far a call has come. */
export interface Progress {
  stage: string;
  done: number;
  total: number;
}

/** What a model is told about one tool. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  effect: "reads" | "adds" | "overwrites";
}

/** A tool's answer. Show the model `text`, whether or not there is an `error`. */
export interface Output {
  text: string;
  structured: Record<string, unknown> | null;
  error: ToolError | null;
}
