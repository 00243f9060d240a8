// Gets the wasm module from beside this file. It is stored compressed, since many hosts compress nothing:
// with brotli, and with gzip for a browser that cannot unpack brotli by itself on a host that does not label it.

import { brotliBytes, gzipBytes, wasmBytes, wasmSha256 } from "./build.js";
import { get, movedFrom } from "./io.js";

/** @import { LoadOptions } from "./sealbook.js" */
/** @typedef {{ url: URL, format: string, size: number }} Copy */

const PROBE_MS = 5_000;

/**
 * @param {LoadOptions} options
 * @returns {Promise<WebAssembly.Module>}
 */
export async function fetchModule(options) {
  // Each URL is spelt out in one expression, which bundlers look for.
  const brotli = { url: new URL("./sealbook.wasm.br", import.meta.url), format: "brotli", size: brotliBytes };
  const gzip = { url: new URL("./sealbook.wasm.gz", import.meta.url), format: "gzip", size: gzipBytes };
  const folder = await movedFrom();
  if (folder) [brotli.url, gzip.url] = [new URL("sealbook.wasm.br", folder), new URL("sealbook.wasm.gz", folder)];
  // So that no cache pairs these scripts with another release's module.
  for (const { url } of [brotli, gzip]) url.searchParams.set("v", wasmSha256.slice(0, 16));

  const best = brotli.url.protocol !== "file:" && (unpacksBrotli() || (await isLabelled(brotli.url))) ? brotli : gzip;
  // The bytes are checked against their hash, so a cached copy of any age will do, whatever the host says.
  return download(best, "force-cache", options).catch(() => download(gzip, "reload", options));
}

function unpacksBrotli() {
  try {
    new DecompressionStream(/** @type {CompressionFormat} */ ("brotli"));
    return true;
  } catch {
    return false;
  }
}

/**
 * Tells whether the host sends a file with the header that has the browser unpack it.
 * @param {URL} url
 */
async function isLabelled(url) {
  const asking = fetch(url, { method: "HEAD", cache: "force-cache", signal: AbortSignal.timeout(PROBE_MS) });
  const response = await asking.catch(() => null);
  return response?.ok && response.headers.get("content-encoding") === "br";
}

/**
 * @param {Copy} copy
 * @param {RequestCache} cache
 * @param {LoadOptions} options
 */
async function download({ url, format, size }, cache, { signal, onProgress }) {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  /** @type {ReturnType<typeof compile> | undefined} */
  let compiling;
  let packed = false;
  const answer = await get(url.href, wasmBytes, {
    signal,
    cache,
    // It begins with its page, whose own files a host should send first.
    priority: "low",
    onBytes(loaded, chunk) {
      if (!compiling) {
        // Under Content-Encoding the browser has unpacked it already, and a module starts with a zero.
        packed = chunk[0] !== 0;
        const unpacker = packed && new DecompressionStream(/** @type {CompressionFormat} */ (format));
        compiling = compile(unpacker ? readable.pipeThrough(unpacker) : readable);
      }
      // A damaged file stops the stream, which `compiling` tells of.
      writer.write(chunk).catch(() => {});
      // Progress is in bytes as they travel.
      onProgress?.(Math.min(size, packed ? loaded : Math.floor((loaded * size) / wasmBytes)), size);
    },
  });
  writer.close().catch(() => {});
  signal?.throwIfAborted();
  const refuse = (/** @type {string} */ why) => new Error(`cannot load the verifier from ${url.pathname}: ${why}`);
  const stranger = "it is not the module that these scripts were built with";
  if (answer.error) throw refuse(answer.error);
  if (answer.status !== 200) throw refuse(`HTTP ${answer.status}`);
  if (answer.tooLarge) throw refuse(stranger);

  const arrived = await compiling;
  if (!arrived || !(await isOurs(arrived.bytes))) throw refuse(stranger);
  return arrived.module;
}

/**
 * Compiles the module as it arrives. None of it runs until its bytes have been checked.
 * @param {ReadableStream<Uint8Array>} stream
 * @returns null if the stream is damaged, or of the wrong length
 */
async function compile(stream) {
  const bytes = new Uint8Array(wasmBytes);
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const module = WebAssembly.compileStreaming(
    new Response(readable, { headers: { "content-type": "application/wasm" } }),
  );
  // Why it did not compile matters only if these turn out to be the right bytes.
  module.catch(() => {});
  const reader = stream.getReader();
  let filled = 0;
  try {
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      bytes.set(part.value, filled);
      filled += part.value.length;
      writer.write(part.value).catch(() => {});
    }
  } catch {
    return null;
  } finally {
    writer.close().catch(() => {});
  }
  return filled === wasmBytes ? { bytes, module } : null;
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
