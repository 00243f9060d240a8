// The Worker's entry. It carries requests to the Go server, and files from the bucket: see workers.go.

import "./wasm_exec.js";
import module from "./server.wasm";

/**
 * @typedef {{ wanted?: string, status: number, headers?: Record<string, string>, body?: Uint8Array<ArrayBuffer> }} Answer
 * @typedef {(request: object, fetched: Map<string, Uint8Array | null>) => Answer} Serve
 * @typedef {{ get(name: string): Promise<{ arrayBuffer(): Promise<ArrayBuffer> } | null> }} Bucket
 */

const LONGEST_KEY = 1024;
// Wasm memory never shrinks, so a program that a large file has swollen is dropped.
const KEEP_BYTES = 48 << 20;

/** @type {{ serve: Serve, memory: WebAssembly.Memory } | undefined} */
let program;

function start() {
  const globals = /** @type {any} */ (globalThis);
  const go = new globals.Go();
  // The handler never sleeps, and a timer of the Go runtime would belong to a request that has ended.
  go.importObject.gojs["runtime.scheduleTimeoutEvent"] = () => {};
  go.importObject.gojs["runtime.clearTimeoutEvent"] = () => {};
  const instance = new WebAssembly.Instance(module, go.importObject);
  go.run(instance);
  return { serve: globals.sealbookServe, memory: /** @type {WebAssembly.Memory} */ (instance.exports.mem) };
}

/** @type {Serve} */
function serve(request, fetched) {
  const running = program ?? start();
  program = undefined; // for good, if it crashes
  const answer = running.serve(request, fetched);
  if (running.memory.buffer.byteLength <= KEEP_BYTES) program = running;
  return answer;
}

/**
 * @param {Bucket} bucket
 * @param {string} name
 */
async function read(bucket, name) {
  const object = new TextEncoder().encode(name).length > LONGEST_KEY ? null : await bucket.get(name);
  return object && new Uint8Array(await object.arrayBuffer());
}

export default {
  /**
   * @param {Request & { cf?: { clientAcceptEncoding?: string } }} request
   * @param {{ SITE: Bucket }} env
   */
  async fetch({ method, url, headers, cf }, env) {
    // Cloudflare puts its own Accept-Encoding in place of the reader's.
    const readers = new Headers(headers);
    if (cf?.clientAcceptEncoding !== undefined) readers.set("Accept-Encoding", cf.clientAcceptEncoding);
    const request = { method, url, headers: [...readers] };
    const fetched = new Map();
    let answer = serve(request, fetched);
    for (; answer.wanted; answer = serve(request, fetched)) {
      try {
        fetched.set(answer.wanted, await read(env.SITE, answer.wanted));
      } catch (error) {
        console.error(error);
        // A check tries again after a 503, and can read it only with this header.
        return new Response("Service Unavailable\n", { status: 503, headers: { "Access-Control-Allow-Origin": "*" } });
      }
    }
    // "manual" says that the body is compressed already, where its header says so.
    const init = { status: answer.status, headers: answer.headers, encodeBody: "manual" };
    return new Response(answer.body?.length ? answer.body : null, init);
  },
};
