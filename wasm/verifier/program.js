// One running copy of the Go program, with globals of its own, so that it
// neither touches the page's nor meets another Go program's.

import { defineGo } from "./wasm_exec.js";

/** @import { Job } from "./engine.js" */

export class Program {
  /**
   * Go fills this in as it starts.
   * @type {{ run?: (job: Job, host: object) => void, answer?: (id: number, value: unknown) => void }}
   */
  #exports = {};
  /** @type {Set<ReturnType<typeof setTimeout>>} */
  #timers = new Set();
  /**
   * How to fail each job that is running.
   * @type {Set<(error: unknown) => void>}
   */
  #jobs = new Set();
  #printed = "";
  /** @type {WebAssembly.Memory | undefined} */
  #memory;

  /** @param {WebAssembly.Module} module */
  static async start(module) {
    const program = new Program();
    await program.#start(module);
    return program;
  }

  /** @param {WebAssembly.Module} module */
  async #start(module) {
    // The runtime prints only as it dies.
    const fs = {
      constants: { O_WRONLY: -1, O_RDWR: -1, O_CREAT: -1, O_TRUNC: -1, O_APPEND: -1, O_EXCL: -1, O_DIRECTORY: -1 },
      writeSync: (/** @type {number} */ _, /** @type {Uint8Array} */ bytes) => {
        this.#printed += new TextDecoder().decode(bytes);
      },
    };
    const globals = { Object, Array, Uint8Array, TextEncoder, TextDecoder, crypto, performance, fs };
    const Go = defineGo(
      { ...globals, sealbook: this.#exports },
      fs,
      (callback, ms) => {
        const timer = setTimeout(() => this.#enter(callback), ms);
        this.#timers.add(timer);
        return timer;
      },
      (timer) => {
        clearTimeout(timer);
        this.#timers.delete(timer);
      },
    );
    const go = new Go();
    go.env = { GOGC: "200" };
    go.exit = () => this.#fail(new Error(`the verifier crashed: ${this.#printed}`));
    const instance = await WebAssembly.instantiate(module, go.importObject);
    this.#memory = /** @type {WebAssembly.Memory} */ (instance.exports.mem);
    // Runs until main parks.
    go.run(instance).catch((error) => this.#fail(error));
    if (!this.#exports.run) throw new Error("the WebAssembly module is not Sealbook's verifier");
  }

  /** Wasm memory never shrinks. */
  get bytes() {
    return this.#memory?.buffer.byteLength ?? 0;
  }

  /**
   * Starts a job.
   * @param {Job} job
   * @param {object} host what the job may call: see host.go
   * @param {(error: unknown) => void} fail called if the program dies
   * @param {AbortSignal} ended
   */
  run(job, host, fail, ended) {
    this.#jobs.add(fail);
    ended.addEventListener("abort", () => {
      this.#jobs.delete(fail);
      if (this.#jobs.size === 0) this.#rest();
    });
    this.#enter(() => this.#exports.run?.(job, host));
  }

  /**
   * Wakes the goroutine that waits under this id.
   * @param {number} id
   * @param {unknown} value
   */
  answer(id, value) {
    this.#enter(() => this.#exports.answer?.(id, value));
  }

  /**
   * Calls into Go, which may trap, as when memory runs out.
   * @param {() => void} call
   */
  #enter(call) {
    try {
      call();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    for (const fail of this.#jobs) fail(error);
  }

  /** Drops the runtime's timers, which would keep Node from exiting. Go catches up when it next runs. */
  #rest() {
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers.clear();
  }
}
