// What bindings/wasm exports. `npm run build:wasm` writes the JavaScript.
export class Call {
  constructor(verb: string, json: string);
  blob(bytes: Uint8Array): void;
  handle(handle: object): void;
  cancel(): void;
  run(): [failed: boolean, json: string, blob?: Uint8Array, handle?: object];
}

export default function instantiate(options?: { module_or_path: unknown }): Promise<unknown>;
