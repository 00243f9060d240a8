// Each export audits /desk/ and gives records a second. Loading the code is not timed; downloading the records is.

import canonicalize from "canonicalize";

const LINES_PER_FILE = 256;
// As many as the verifier has under way for one thread.
const FILES_AHEAD = 3;

/**
 * @param {number} records
 * @param {string} rpc
 * @param {object} options
 */
export async function sealbook(records, rpc, options) {
  const verifier = await (await import("/verifier/sealbook.js")).load();
  return rate(records, async () => {
    const report = await verifier.audit("/desk/", { rpc: [rpc], ...options });
    if (report.verdict !== "verified" || report.sealedThrough !== records) throw new Error(report.summary);
  });
}

/** @param {number} records */
export async function withViem(records) {
  const { keccak256 } = await import("viem/utils/hash/keccak256.js");
  const encoder = new TextEncoder();
  return rate(records, () => walk(records, (text) => keccak256(encoder.encode(text))));
}

/** @param {number} records */
export async function withHashWasm(records) {
  const keccak = await (await import("hash-wasm")).createKeccak(256);
  return rate(records, () => walk(records, (text) => `0x${keccak.init().update(text).digest()}`));
}

/**
 * What a checker in JavaScript does. It follows the links, and looks at no schema and no chain.
 * @param {number} records
 * @param {(text: string) => string} hash
 */
async function walk(records, hash) {
  const files = Math.ceil(records / LINES_PER_FILE);
  const download = async (/** @type {number} */ k) =>
    k < files ? (await fetch(`/desk/records/${k}.jsonl`)).text() : "";
  const coming = Array.from({ length: FILES_AHEAD }, (_, k) => download(k));
  let [seq, last] = [0, `0x${"0".repeat(64)}`];
  for (let k = 0; k < files; k++) {
    const text = await coming.shift();
    coming.push(download(k + FILES_AHEAD));
    for (const line of text.split("\n", Math.min(LINES_PER_FILE, records - seq))) {
      const record = JSON.parse(line);
      if (record.seq !== ++seq || record.prevHash !== last) throw new Error(`record ${seq} is not linked`);
      last = hash(canonicalize(record));
    }
  }
}

/**
 * @param {number} records
 * @param {() => Promise<void>} work
 */
async function rate(records, work) {
  const start = performance.now();
  await work();
  return (1000 * records) / (performance.now() - start);
}
