// All that the addon and the wasm module both offer.
export { Engine } from "./engine.js";
export { ToolError } from "./errors.js";
export type { ErrorJson, ErrorType, Nearest, Suggestion } from "./errors.js";
export { applyText, outline, prepareFrom } from "./files.js";
export type * from "./options.js";
export { Plan } from "./plan.js";
export { instructions, parse, Request, Stream } from "./reply.js";
export type { Reply } from "./reply.js";
export type * from "./results.js";
export { Session } from "./session.js";
