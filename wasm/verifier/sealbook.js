// Sealbook's verifier, for a page, a Web Worker, Node and Cloudflare Workers.
// All that judges is Go, in the wasm module: these scripts only carry bytes.
// The API is described in sealbook.d.ts.

import { wasmSha256 } from "./build.js";
import { Engine } from "./engine.js";
import { auditJob, bytesJob, csvJob, statementJob, targetJob } from "./jobs.js";
import { fetchModule } from "./module.js";
import { Thread } from "./thread.js";

/** @import * as api from "./sealbook.js" */
/** @import { Job } from "./engine.js" */

/** @type {Promise<api.Sealbook> | undefined} */
let shared;

/**
 * Each caller that waits for the shared verifier hears how its download goes.
 * @type {Set<api.LoadOptions>}
 */
const waiting = new Set();

/**
 * What preload() does with a decision page, for each verifier.
 * @type {WeakMap<api.Sealbook, (page: URL | string) => Promise<void>>}
 */
const rehearsals = new WeakMap();

/**
 * The files that the first check may take from the browser's cache, or null once it has begun.
 * @type {string[] | null}
 */
let fetchedAhead = [];

/** @type {typeof api.load} */
export async function load(options = {}) {
  if (options instanceof WebAssembly.Module) return start({ module: options });
  if (options.module) return start(options);
  const { signal } = options;
  signal?.throwIfAborted();
  if (signal && !shared) {
    // Not shared until it is done, so that one caller's abort fails no other.
    const sealbook = await start(options);
    shared ??= Promise.resolve(sealbook);
  }
  const onProgress = (/** @type {number} */ loaded, /** @type {number} */ total) => {
    for (const caller of waiting) caller.onProgress?.(loaded, total);
  };
  shared ??= start({ onProgress }).catch((error) => {
    shared = undefined;
    throw error;
  });
  const done = new AbortController();
  /** @type {Promise<never>} */
  const aborted = new Promise((_, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason), { signal: done.signal });
  });
  waiting.add(options);
  try {
    return await Promise.race([shared, aborted]);
  } finally {
    waiting.delete(options);
    done.abort();
  }
}

/** @param {URL} file */
async function fetchAhead(file) {
  const response = await fetch(file, { cache: "no-cache", priority: "low" });
  await response.arrayBuffer();
  if (response.ok) fetchedAhead?.push(file.href);
}

/** @type {typeof api.preload} */
export async function preload(page, files = []) {
  const { connection } = /** @type {{ connection?: { saveData?: boolean } }} */ (globalThis.navigator ?? {});
  if (connection?.saveData || globalThis.matchMedia?.("(prefers-reduced-data: reduce)").matches) return;
  for (const file of files) fetchAhead(file).catch(() => {});
  try {
    const sealbook = await load();
    // A first job starts the Go program.
    await sealbook.canon("{}");
    if (page) await rehearsals.get(sealbook)?.(page);
  } catch {
    // The next load() tries again, and says why it fails.
  }
}

/**
 * @param {api.LoadOptions} options
 * @returns {Promise<api.Sealbook>}
 */
async function start(options) {
  options.signal?.throwIfAborted();
  const compiling = options.module ?? fetchModule(options);
  const onPage = "document" in globalThis;
  const [module, thread] = await Promise.all([compiling, onPage ? Thread.start(compiling) : null]);
  const engine = thread ?? new Engine(module);

  /**
   * @param {Job} job
   * @param {{ signal?: AbortSignal, onCheck?: Function, onProgress?: Function, onWaiting?: Function }} options
   */
  async function run(job, { signal, onCheck, onProgress, onWaiting }) {
    /** @type {Record<string, Function | undefined>} */
    const listeners = { check: onCheck, progress: onProgress, waiting: onWaiting };
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = () => controller.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    try {
      return await engine.run(job, {
        signal: controller.signal,
        emit(event, json) {
          try {
            if (!controller.signal.aborted) listeners[event]?.(JSON.parse(json));
          } catch (error) {
            controller.abort(error);
          }
        },
      });
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  const text = (/** @type {Uint8Array} */ bytes) => new TextDecoder().decode(bytes);
  /** @type {unknown} the page whose files, up to a seal, the browser's cache holds for its first check */
  let rehearsed;

  /** @type {api.Sealbook} */
  const sealbook = {
    sha256: wasmSha256,
    async verify(target, options = {}) {
      const job = targetJob("verify", target, options);
      const cached = job.url && job.url === rehearsed ? "all" : fetchedAhead;
      [fetchedAhead, rehearsed] = [null, undefined];
      return JSON.parse(text(await run({ ...job, cached }, options)));
    },
    audit: async (desk, options = {}) => JSON.parse(text(await run(auditJob(desk, options), options))),
    score: async (desk, options = {}) =>
      JSON.parse(text(await run({ ...auditJob(desk, options), op: "score" }, options))),
    statement: async (target, options = {}) => JSON.parse(text(await run(statementJob(target, options), options))),
    otherDesks: async (target, options = {}) =>
      JSON.parse(text(await run({ ...statementJob(target, options), op: "otherDesks" }, options))),
    statementCsv: async (statement, options = {}) => text(await run(csvJob(statement, options), options)),
    proof: async (target, options = {}) => run(targetJob("proof", target, options), options),
    canon: async (json) => run(bytesJob("canon", json), {}),
    hash: async (record) => text(await run(bytesJob("hash", record), {})),
  };
  // A check with no RPC fetches the files, and has the browser compile most of the code that the real one will run.
  rehearsals.set(sealbook, async (page) => {
    // It would only hold up a check that has begun.
    if (!fetchedAhead) return;
    const job = targetJob("verify", new URL(page, globalThis.location?.href), { rpc: ["https://rpc.invalid"] });
    const report = JSON.parse(text(await run({ ...job, offline: true, cached: fetchedAhead }, {})));
    if (report.txHash && fetchedAhead) rehearsed = job.url;
  });
  return sealbook;
}
