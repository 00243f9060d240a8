// Runs jobs in this thread, and does the Go program's input and output.

import { get, post } from "./io.js";
import { Program } from "./program.js";
import { Thread } from "./thread.js";

/**
 * What main.go is asked to do. It can be sent to a worker.
 * `cached` files are taken from the browser without asking their host, and an `offline` job asks no RPC.
 * @typedef {{ op: string, cached?: "all" | string[] | null, offline?: boolean, [member: string]: unknown }} Job
 */

/**
 * @typedef {object} Hooks
 * @property {AbortSignal} signal
 * @property {(event: string, json: string) => void} [emit]
 */

// A program that has grown past this takes no more jobs. Dropping it is the only way to give the memory back.
const KEEP_BYTES = 64 << 20;
// There, one request may not wake another's goroutines, so each job gets a program of its own.
const onCloudflare = globalThis.navigator?.userAgent === "Cloudflare-Workers";

export class Engine {
  #module;
  /** @type {Promise<Program> | undefined} */
  #current;

  /** @param {WebAssembly.Module} module */
  constructor(module) {
    this.#module = module;
  }

  /**
   * @param {Job} job
   * @param {Hooks} hooks
   * @returns {Promise<Uint8Array<ArrayBuffer>>}
   */
  async run(job, { signal, emit }) {
    const starting = this.#current ?? Program.start(this.#module);
    if (!onCloudflare) this.#current = starting;
    const ended = new AbortController();
    // A cancelled job is never answered again, and stays parked in its program until that is dropped.
    let keep = false;
    try {
      const program = await starting;
      const outcome = await new Promise((resolve, reject) => {
        signal.throwIfAborted();
        signal.addEventListener("abort", () => reject(signal.reason), { signal: ended.signal });
        program.run(job, { ...this.#services(job, program, ended.signal), emit, end: resolve }, reject, ended.signal);
      });
      keep = program.bytes <= KEEP_BYTES;
      if (outcome instanceof Uint8Array) return /** @type {Uint8Array<ArrayBuffer>} */ (outcome);
      throw Object.assign(new Error(outcome.message), { name: outcome.name });
    } finally {
      ended.abort();
      if (!keep && this.#current === starting) this.#current = undefined;
    }
  }

  /**
   * What a job may wait for. Each takes an id first, under which its answer goes back.
   * @param {Job} job
   * @param {Program} program
   * @param {AbortSignal} ended
   */
  #services({ cached, offline }, program, ended) {
    /** @type {Set<AbortController>} */
    const pending = new Set();
    /** @type {Map<number, Promise<Thread | null>>} */
    const helpers = new Map();
    ended.addEventListener("abort", () => {
      for (const controller of pending) controller.abort();
      for (const helper of helpers.values()) helper.then((thread) => thread?.close());
    });

    /**
     * @param {(signal: AbortSignal, ...args: any[]) => Promise<unknown>} work
     * @returns {(id: number, ...args: unknown[]) => void}
     */
    const service =
      (work) =>
      async (id, ...args) => {
        // A signal for each, since Node warns of more than ten listeners on one.
        const controller = new AbortController();
        pending.add(controller);
        const value = await work(controller.signal, ...args).catch(() => null);
        pending.delete(controller);
        if (!ended.aborted) program.answer(id, value);
      };

    return {
      get: service((signal, url, limit) =>
        get(url, limit, { signal, cache: cached === "all" || cached?.includes(url) ? "force-cache" : undefined }),
      ),
      post: service((signal, url, body, limit, ms) =>
        post(url, body, limit, ms, offline ? AbortSignal.abort() : signal),
      ),
      wait: service((signal, ms) => sleep(signal, offline ? 0 : ms)),
      delegate: service(async (signal, helper, job) => {
        if (!helpers.has(helper)) helpers.set(helper, Thread.start(this.#module));
        return (await helpers.get(helper))?.run(job, { signal });
      }),
    };
  }
}

/**
 * @param {AbortSignal} signal
 * @param {number} ms
 */
function sleep(signal, ms) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    signal.addEventListener("abort", () => clearTimeout(timer));
  });
}
