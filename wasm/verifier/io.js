// Bounded reads. Nothing here throws, and no message quotes a URL, which may hold an RPC's key.

/**
 * @typedef {object} Answer
 * @property {number} status
 * @property {Uint8Array<ArrayBuffer>[]} chunks the body, left in pieces so that it is copied only once, into Go
 * @property {number} size
 * @property {boolean} tooLarge
 * @property {string} error why there is no whole answer, or ""
 * @property {boolean} retry whether the error may pass
 * @property {number} took in milliseconds
 */

/**
 * @typedef {object} ReadOptions
 * @property {AbortSignal} [signal]
 * @property {(loaded: number, chunk: Uint8Array<ArrayBuffer>) => void} [onBytes]
 */

// A download may be slow, but may neither stall nor trickle for ever.
const STALL_MS = 15_000;
const DOWNLOAD_MS = 300_000;

const inBrowser = "location" in globalThis;

// A browser opens this many connections to an HTTP/1.1 host, and as many again for requests without credentials.
const CONNECTIONS = 6;
const underWay = { usual: 0, anonymous: 0 };
// A request that waits for a connection has not stalled while those ahead of it are moving.
let lastDownloaded = 0;

/**
 * @param {string} url http, https, or in Node a file
 * @param {number} limit in bytes, after decompression
 * @param {ReadOptions & { cache?: RequestCache, priority?: RequestPriority }} options
 */
export async function get(url, limit, options) {
  if (!inBrowser) return read(url, {}, limit, STALL_MS, DOWNLOAD_MS, options);
  /** @param {keyof underWay} pool */
  const download = async (pool) => {
    /** @type {RequestInit} */
    const init = {
      cache: options.cache ?? "no-cache",
      priority: options.priority,
      credentials: pool === "usual" ? "same-origin" : "omit",
    };
    underWay[pool]++;
    const answer = await read(url, init, limit, STALL_MS, DOWNLOAD_MS, options);
    underWay[pool]--;
    return answer;
  };
  // An audit reads thousands of small files, and its time goes on waiting for a connection.
  if (underWay.usual >= CONNECTIONS && underWay.anonymous < underWay.usual) {
    const answer = await download("anonymous");
    // A site behind a login refuses such a request, or sends a web page.
    if (answer.status === 200 && answer.chunks[0]?.[0] !== "<".charCodeAt(0)) return answer;
  }
  return download("usual");
}

/**
 * @param {string} url
 * @param {Uint8Array<ArrayBuffer>} body JSON
 * @param {number} limit in bytes, after decompression
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export function post(url, body, limit, ms, signal) {
  return read(url, { method: "POST", body, headers: { "content-type": "application/json" } }, limit, ms, ms, {
    signal,
  });
}

/**
 * @param {string} url
 * @param {RequestInit} init
 * @param {number} limit
 * @param {number} stallMs
 * @param {number} totalMs
 * @param {ReadOptions} options
 */
async function read(url, init, limit, stallMs, totalMs, { signal, onBytes }) {
  /** @type {Answer} */
  const answer = { status: 0, chunks: [], size: 0, tooLarge: false, error: "", retry: false, took: 0 };
  const start = performance.now();
  const controller = new AbortController();
  const stop = () => controller.abort();
  let heard = start;
  const watch = () => {
    if (answer.status === 0 && !init.method) heard = Math.max(heard, lastDownloaded);
    const left = Math.min(heard + stallMs, start + totalMs) - performance.now();
    if (left > 0) timer = setTimeout(watch, left);
    else stop();
  };
  let timer = setTimeout(watch, stallMs);
  signal?.addEventListener("abort", stop);
  try {
    if (signal?.aborted) stop();
    signal?.throwIfAborted();
    const response = await open(new URL(url), { ...init, signal: controller.signal });
    answer.status = response.status;
    heard = performance.now();
    const reader = response.body?.getReader();
    for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
      answer.size += part.value.length;
      if (answer.size > limit) {
        stop();
        return { ...answer, chunks: [], size: 0, tooLarge: true, took: performance.now() - start };
      }
      answer.chunks.push(part.value);
      heard = performance.now();
      if (!init.method) lastDownloaded = heard;
      onBytes?.(answer.size, part.value);
    }
  } catch (error) {
    answer.retry = !controller.signal.aborted;
    answer.error = answer.retry ? cause(error) : "it did not answer in time";
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
  answer.took = performance.now() - start;
  return answer;
}

/** @param {any} error */
function cause(error) {
  const code = error?.cause?.code ?? error?.code;
  if (typeof code === "string") return `it could not be reached (${code})`;
  // A browser does not tell a page which it was.
  return `it could not be reached${inBrowser ? ", or CORS or this page's security policy forbids reading it" : ""}`;
}

/**
 * @param {URL} url
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
async function open(url, init) {
  if (url.protocol === "file:" && !init.method) return openFile(url, init);
  if (!url.username && !url.password) return fetch(url, init);
  // fetch refuses a URL with credentials, where other clients send them.
  const credentials = new TextEncoder().encode(decodeURIComponent(`${url.username}:${url.password}`));
  const authorization = `Basic ${btoa(String.fromCharCode(...credentials))}`;
  url.username = url.password = "";
  return fetch(url, { ...init, headers: { ...init.headers, authorization } });
}

/**
 * @param {URL} url
 * @param {RequestInit} init
 */
async function openFile(url, { signal }) {
  // In a variable, so that bundlers for browsers leave it alone.
  const specifier = "node:fs/promises";
  /** @type {typeof import("node:fs/promises")} */
  const fs = await import(/* webpackIgnore: true */ /* @vite-ignore */ specifier);
  try {
    const file = await fs.open(url);
    const chunks = file.createReadStream({ highWaterMark: 1 << 20, signal: signal ?? undefined });
    return new Response(/** @type {any} */ (chunks));
  } catch (/** @type {any} */ error) {
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return new Response(null, { status: 404 });
    throw error;
  }
}

// The dev servers of Vite 6 and 7 copy a package's scripts to a folder of their own, and leave its other files behind.
const [, viteRoot] = /^(https?:.*?\/)(?:node_modules|@fs|\.vite)\/(?:.*\/)?deps\/[^/]*$/.exec(import.meta.url) ?? [];

/** @returns {Promise<URL | null>} a file in the package's own folder, if this script has been moved out of it */
export async function movedFrom() {
  if (!viteRoot) return null;
  // Only the server knows where the package is installed.
  const question = `${new URL(viteRoot).pathname}@id/sealbook/package.json?url`;
  const answer = await import(/* webpackIgnore: true */ /* @vite-ignore */ question);
  return new URL(answer.default, viteRoot);
}
