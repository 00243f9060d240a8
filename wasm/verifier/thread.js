// An engine in a Web Worker, with the same face as one in this thread. worker.js is the other end.

import { movedFrom } from "./io.js";

/** @import { Hooks, Job } from "./engine.js" */

/** @typedef {{ resolve(bytes: Uint8Array<ArrayBuffer>): void, reject(error: unknown): void, hooks: Hooks }} Waiting */

export class Thread {
  #worker;
  /** @type {Map<number, Waiting>} */
  #waiting = new Map();
  #lastId = 0;
  /** @type {Error | undefined} */
  #broken;

  /**
   * Gives null where there are no workers, or the page's policy forbids this one.
   * @param {Promise<WebAssembly.Module> | WebAssembly.Module} module
   */
  static async start(module) {
    let worker;
    try {
      worker = await spawn();
      worker.postMessage({ module: await module });
      return new Thread(worker);
    } catch {
      worker?.terminate();
      return null;
    }
  }

  /** @param {Worker} worker */
  constructor(worker) {
    this.#worker = worker;
    worker.onerror = (event) => {
      event.preventDefault();
      this.#break(new Error(`the verifier's worker failed: ${event.message}`));
    };
    worker.onmessage = ({ data: { id, event, value, bytes, error } }) => {
      const waiting = this.#waiting.get(id);
      if (event) waiting?.hooks.emit?.(event, value);
      else if (error) waiting?.reject(Object.assign(new Error(error.message), { name: error.name }));
      else waiting?.resolve(bytes);
    };
  }

  /**
   * @param {Job} job
   * @param {Hooks} hooks
   * @returns {Promise<Uint8Array<ArrayBuffer>>}
   */
  async run(job, hooks) {
    hooks.signal.throwIfAborted();
    if (this.#broken) throw this.#broken;
    const id = ++this.#lastId;
    const abort = () => {
      this.#worker.postMessage({ id, abort: true });
      this.#waiting.get(id)?.reject(hooks.signal.reason);
    };
    hooks.signal.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject, hooks });
        this.#worker.postMessage({ id, job });
      });
    } finally {
      this.#waiting.delete(id);
      hooks.signal.removeEventListener("abort", abort);
    }
  }

  close() {
    this.#break(new Error("the verifier's worker was closed"));
  }

  /** @param {Error} error */
  #break(error) {
    this.#broken = error;
    this.#worker.terminate();
    for (const waiting of this.#waiting.values()) waiting.reject(error);
  }
}

/**
 * Resolves once the worker's script has run.
 * @returns {Promise<Worker>}
 */
async function spawn() {
  const folder = await movedFrom();
  if (folder) return started(new Worker(new URL("worker.js", folder), { type: "module" }));
  if (new URL(import.meta.url).origin === location.origin) {
    // Spelt out in one expression, which bundlers look for.
    return started(new Worker(new URL("./worker.js", import.meta.url), { type: "module" }));
  }
  // A worker's own script must be of the page's origin, but what that imports need not be.
  const script = `import ${JSON.stringify(new URL("./worker.js", import.meta.url))};`;
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  try {
    return await started(new Worker(url, { type: "module" }));
  } finally {
    URL.revokeObjectURL(url);
  }
}

/**
 * @param {Worker} worker
 * @returns {Promise<Worker>}
 */
function started(worker) {
  return new Promise((resolve, reject) => {
    worker.onmessage = () => resolve(worker);
    worker.onerror = (event) => {
      event.preventDefault();
      worker.terminate();
      reject(new Error(event.message));
    };
  });
}
