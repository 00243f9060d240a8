// `make generate` writes build.js.

export const wasmSha256: string;
export const wasmBytes: number;
export const gzipBytes: number;
export const brotliBytes: number;
