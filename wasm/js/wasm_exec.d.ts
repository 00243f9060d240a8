// `make generate` writes wasm_exec.js.

export function defineGo(
  globals: object,
  fs: object,
  setTimeout: (callback: () => void, ms: number) => unknown,
  clearTimeout: (timer: never) => void,
): new () => {
  env: Record<string, string>;
  exit: (code: number) => void;
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
};
