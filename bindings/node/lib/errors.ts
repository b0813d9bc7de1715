export type ErrorType =
  | "NOT_FOUND"
  | "CONFLICT"
  | "VALIDATION"
  | "PERMISSION"
  | "TRANSIENT"
  | "INTERNAL";

/** The passage that a missed edit most likely meant. Sent back as `old`, `text` matches. */
export interface Nearest {
  lines: [number, number];
  text: string;
  difference: string;
  clipped?: boolean;
}

/** A missed edit with the file's own context. It applies as it stands, as a `replace`. */
export interface Suggestion {
  old: string;
  new: string;
}

/** An error as the command prints it with `--json`, which a model can be shown. */
export interface ErrorJson {
  type: ErrorType;
  message: string;
  recoverable: boolean;
  data: {
    reason: string;
    path?: string;
    preview?: string;
    nearest?: Nearest;
    suggestion?: Suggestion;
    [detail: string]: unknown;
  };
}

/** A refusal or a failure. `reason` says which, and `data` has every detail. */
export class ToolError extends Error {
  override readonly name = "ToolError";
  readonly type: ErrorType;
  readonly reason: string;
  readonly recoverable: boolean;
  readonly path?: string;
  readonly preview?: string;
  readonly nearest?: Nearest;
  readonly suggestion?: Suggestion;
  readonly data: ErrorJson["data"];

  constructor({ type, message, recoverable, data }: ErrorJson) {
    super(message);
    this.type = type;
    this.reason = data.reason;
    this.recoverable = recoverable;
    this.path = data.path;
    this.preview = data.preview;
    this.nearest = data.nearest;
    this.suggestion = data.suggestion;
    this.data = data;
  }

  /** @internal */
  static of(type: ErrorType, reason: string, message: string): ToolError {
    return new ToolError({ type, message, recoverable: false, data: { reason } });
  }

  toJSON(): ErrorJson {
    const { type, message, recoverable, data } = this;
    return { type, message, recoverable, data };
  }
}
