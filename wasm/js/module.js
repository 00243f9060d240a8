// Gets the wasm module from beside this file. It is stored gzipped, since many hosts compress nothing.

import { gzipBytes, wasmBytes, wasmSha256 } from "./build.js";
import { get } from "./io.js";

/**
 * @param {import("./sealbook.js").LoadOptions} options
 * @returns {Promise<WebAssembly.Module>}
 */
export async function fetchModule({ signal, onProgress }) {
  const from = new URL("./sealbook.wasm.gz", import.meta.url);
  // So that no cache pairs these scripts with another release's module.
  from.searchParams.set("v", wasmSha256.slice(0, 16));

  let zipped = false;
  const answer = await get(from.href, wasmBytes, {
    signal,
    cached: true,
    onBytes(loaded, first) {
      // A host that adds Content-Encoding has the browser unzip it for us.
      zipped = first === 0x1f;
      const total = zipped ? gzipBytes : wasmBytes;
      onProgress?.(Math.min(loaded, total), total);
    },
  });
  signal?.throwIfAborted();
  const refuse = (/** @type {string} */ why) => new Error(`cannot load the verifier from ${from.pathname}: ${why}`);
  const stranger = "it is not the module that these scripts were built with";
  if (answer.error) throw refuse(answer.error);
  if (answer.status !== 200) throw refuse(`HTTP ${answer.status}`);
  if (answer.tooLarge) throw refuse(stranger);

  const stream = new Blob(answer.chunks).stream();
  const bytes = await fill(wasmBytes, zipped ? stream.pipeThrough(new DecompressionStream("gzip")) : stream);
  if (!bytes || !(await isOurs(bytes))) throw refuse(stranger);
  return WebAssembly.compile(bytes);
}

/**
 * Reads a stream that should hold exactly `size` bytes.
 * @param {number} size
 * @param {ReadableStream<Uint8Array>} stream
 */
async function fill(size, stream) {
  const bytes = new Uint8Array(size);
  const reader = stream.getReader();
  let filled = 0;
  try {
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      bytes.set(part.value, filled);
      filled += part.value.length;
    }
  } catch {
    return null; // damaged, or too long
  }
  return filled === size ? bytes : null;
}

/**
 * Keeps the hash that pages show true of the module that runs. Plain-HTTP pages have no crypto.subtle.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
async function isOurs(bytes) {
  if (!crypto.subtle) return true;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") === wasmSha256;
}
