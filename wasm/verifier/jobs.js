// Turns a caller's arguments into a job for main.go. It checks only JavaScript's types; Go judges the values.

/** @import { AuditOptions, CsvOptions, StatementOptions, VerifyOptions } from "./sealbook.js" */
/** @import { Job } from "./engine.js" */

const MAX_BYTES = 64 << 20;
const MAX_SAMPLE = 1e9;
const MAX_THREADS = 16;
// Each thread costs memory, and past a few the download is what limits an audit.
const DEFAULT_THREADS = 4;

/**
 * @param {"verify" | "proof"} op
 * @param {unknown} target
 * @param {VerifyOptions} options
 * @returns {Job}
 */
export function targetJob(op, target, options) {
  if (op === "verify" && typeof target === "string" && /^https?:\/\//.test(target)) {
    throw inputError("a string is read as JSON text: pass an address as new URL(…)");
  }
  const { record, snapshot, mandate, files = [] } = options.shown ?? {};
  if (!Array.isArray(files)) throw inputError("shown.files must be a list");
  return {
    op,
    ...(op === "proof" || target instanceof URL ? { url: address(target) } : { bytes: bytes(target, "the proof") }),
    ...common(options),
    tx: optional(options.tx, "tx"),
    finality: optional(options.finality, "finality"),
    name: optional(options.name, "name"),
    record: record == null ? null : bytes(record, "shown.record"),
    snapshot: snapshot == null ? null : bytes(snapshot, "shown.snapshot"),
    mandate: mandate == null ? null : bytes(mandate, "shown.mandate"),
    files: files.map((file) => (file == null ? null : bytes(file, "shown.files"))),
    site: options.site == null ? null : address(options.site),
  };
}

/**
 * @param {unknown} desk
 * @param {AuditOptions} options
 * @returns {Job}
 */
export function auditJob(desk, options) {
  const threads = options.threads ?? Math.min(globalThis.navigator?.hardwareConcurrency || 1, DEFAULT_THREADS);
  if (!Number.isInteger(threads) || threads < 1 || threads > MAX_THREADS) {
    throw inputError(`threads must be a whole number from 1 to ${MAX_THREADS}`);
  }
  const { sample } = options;
  if (sample != null && !(Number.isInteger(sample) && sample >= 1 && sample <= MAX_SAMPLE)) {
    throw inputError(`sample must be a whole number from 1 to ${MAX_SAMPLE}`);
  }
  if (options.expect === "") throw inputError("expect must be a fingerprint");
  const hasWorkers = "Worker" in globalThis;
  return {
    op: "audit",
    url: address(desk),
    ...common(options),
    recordsOnly: !!options.recordsOnly,
    deep: !!options.deep,
    sample,
    seed: sample && crypto.getRandomValues(new Uint8Array(32)),
    expect: optional(options.expect, "expect"),
    threads: hasWorkers ? threads : 1,
  };
}

/**
 * @param {unknown} target
 * @param {StatementOptions} options
 * @returns {Job}
 */
export function statementJob(target, options) {
  const chainId = options.chainId ?? 0;
  if (!Number.isSafeInteger(chainId) || chainId < 0) throw inputError("chainId must be a whole number");
  const isAddress = typeof target === "string" && /^0x[^/]*$/i.test(target);
  if (isAddress && !/^0x[0-9a-f]{40}$/i.test(target)) throw inputError("an address is 0x and 40 hex digits");
  const trustFeed = [options.trustFeed ?? []].flat();
  if (trustFeed.some((feed) => typeof feed !== "string")) throw inputError("trustFeed must be a list of addresses");
  const at = [options.at ?? []].flat().map(moment);
  return { op: "statement", url: isAddress ? target : address(target), ...common(options), chainId, trustFeed, at };
}

/** @param {{ time: string, block?: number | null }} claim */
function moment(claim) {
  const [time, block] = [Date.parse(claim?.time), claim?.block ?? 0];
  if (!(time >= 0 && time < Date.UTC(10_000)))
    throw inputError("each of at needs a time, such as 2026-09-22T15:00:00Z");
  if (!Number.isSafeInteger(block) || block < 0) throw inputError("a block in at must be a whole number");
  return { time, block };
}

/**
 * @param {unknown} statement
 * @param {CsvOptions} options
 * @returns {Job}
 */
export function csvJob(statement, options) {
  const json = bytes(JSON.stringify(statement ?? null), "the statement");
  const tool = optional(options.for, "for");
  return { op: "statementCsv", bytes: json, ...common(options), chainId: 0, trustFeed: [], at: [], for: tool };
}

/**
 * @param {"canon" | "hash"} op
 * @param {unknown} json
 * @returns {Job}
 */
export function bytesJob(op, json) {
  return { op, bytes: bytes(json, "the input") };
}

/** @param {VerifyOptions | AuditOptions | StatementOptions} options */
function common(options) {
  const { rpc, offeredRpc, desk, trustKey } = /** @type {VerifyOptions} */ (options);
  return {
    rpc: urls(rpc, "rpc"),
    offeredRpc: urls(offeredRpc, "offeredRpc"),
    desk: optional(desk, "desk"),
    trustKey: [trustKey ?? []].flat().map((key) => optional(key, "trustKey")),
  };
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function urls(value, name) {
  return [value ?? []].flat().map((url) => {
    if (typeof url === "string" || url instanceof URL) return String(url);
    throw inputError(`${name} must be a list of URLs`);
  });
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function optional(value, name) {
  if (value == null || typeof value === "string") return value;
  throw inputError(`${name} must be a string`);
}

/**
 * A worker has another base URL than its page, so addresses travel whole.
 * @param {unknown} target
 */
function address(target) {
  let url;
  try {
    const base = globalThis.document?.baseURI ?? globalThis.location?.href;
    if (target instanceof URL || typeof target === "string") url = new URL(target, base);
  } catch {}
  // A string may have come from a stranger, and so cannot name a file.
  if (url && (/^https?:$/.test(url.protocol) || (url.protocol === "file:" && target instanceof URL))) {
    url.hash = "";
    return url.href;
  }
  throw inputError("the target must be an http or https URL");
}

/**
 * Gives a copy, so that what is judged is what was passed, whatever the caller does next.
 * @param {unknown} value
 * @param {string} name
 */
function bytes(value, name) {
  let view;
  if (typeof value === "string") {
    // Encoding would quietly mend it, and the verdict would be of other text.
    if (/\p{Surrogate}/u.test(value)) throw inputError(`${name} holds a lone surrogate, which is bad Unicode`);
    view = new TextEncoder().encode(value);
  } else if (ArrayBuffer.isView(value)) {
    view = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  } else if (value instanceof ArrayBuffer) {
    view = new Uint8Array(value);
  } else {
    throw inputError(`${name} must be a Uint8Array or JSON text: parsing it first would hide a duplicate key`);
  }
  if (view.length > MAX_BYTES) throw inputError(`${name} is larger than the limit of 64 MiB`);
  return view.slice();
}

/** @param {string} message */
function inputError(message) {
  return Object.assign(new Error(message), { name: "InputError" });
}
