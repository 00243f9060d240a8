// Reads the published files. Nothing that comes from here has been checked.

/** @import { Head, Row, Site, Summary } from "../../types.js" */

/** How many records a file of records, of the journal or of results holds. */
export const perFile = 256;

const newline = 0x0a;
const decoder = new TextDecoder();

/** @param {number} seq */
export const fileOf = (seq) => Math.floor((seq - 1) / perFile);

/** @param {string} desk */
export const agentLink = (desk) => `agent.html?desk=${encodeURIComponent(desk)}`;

/**
 * @param {string} desk
 * @param {number} seq
 */
export const decisionLink = (desk, seq) => `decision.html?desk=${encodeURIComponent(desk)}&seq=${Number(seq)}`;

/** @param {string} path */
export const absolute = (path) => new URL(path, location.href);

/** @param {unknown} text */
export const asDesk = (text) =>
  typeof text === "string" && /^0x[0-9a-f]{40}$/i.test(text) ? text.toLowerCase() : null;

/** @param {Uint8Array} bytes */
export const asText = (bytes) => decoder.decode(bytes);

/**
 * @param {Uint8Array | null} bytes
 * @returns {any} the JSON object that the bytes hold, or null
 */
export function asObject(bytes) {
  try {
    const value = bytes && JSON.parse(asText(bytes));
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

/**
 * @param {string} path under data/
 * @param {RequestInit} [init]
 * @returns {Promise<{ bytes: Uint8Array, partial: boolean } | null>} null when the host has no such file
 */
async function get(path, init) {
  const response = await fetch(`data/${path}`, { cache: "no-cache", ...init }).catch((cause) => {
    throw new Error(`data/${path} could not be fetched. Are you offline?`, { cause });
  });
  // Object stores answer 403 for a file that is not there.
  if ([403, 404, 410, 416].includes(response.status)) return null;
  if (!response.ok) throw new Error(`The site answered ${response.status} for data/${path}.`);
  const bytes = new Uint8Array(await response.arrayBuffer());
  // Many hosts answer a missing file with their front page.
  if (/^\s*</.test(asText(bytes.subarray(0, 64))) && response.status !== 206) return null;
  return { bytes, partial: response.status === 206 };
}

/** @param {string} path under data/ */
export const readBytes = async (path) => (await get(path))?.bytes ?? null;

/** @param {string} path under data/ */
export async function readJSON(path) {
  const bytes = await readBytes(path);
  const value = asObject(bytes);
  if (bytes && !value) throw new Error(`data/${path} is not a JSON object. It may be half uploaded: try again.`);
  return value;
}

/** @returns {Promise<Site>} */
export const readSite = async () => (await readJSON("site.json").catch(() => null)) ?? {};

/** @returns {Promise<string[]>} */
export async function readDesks() {
  const index = await readJSON("index.json");
  return (index?.desks ?? []).map((/** @type {{ desk: unknown }} */ entry) => asDesk(entry.desk)).filter(Boolean);
}

/**
 * A desk's summary. A folder with only the files that a checker needs gives a bare one.
 * @param {string} desk
 * @returns {Promise<Summary | null>} null when the desk is not published here
 */
export async function readSummary(desk) {
  /** @type {[Head | null, Partial<Summary> | null]} */
  const [head, summary] = await Promise.all([
    readJSON(`${desk}/head.json`),
    readJSON(`${desk}/summary.json`).catch(() => null),
  ]);
  return head && { ...summary, desk, chainId: head.chainId, records: head.records };
}

/**
 * @param {string} desk
 * @param {number} file
 * @returns {Promise<Row[] | null>}
 */
export const readRows = async (desk, file) => (await readJSON(`${desk}/journal/${file}.json`))?.rows ?? null;

/**
 * @param {string} desk
 * @param {number} seq
 */
export async function readRow(desk, seq) {
  const rows = await readRows(desk, fileOf(seq)).catch(() => null);
  return (Array.isArray(rows) && rows.find((row) => row?.seq === seq)) || null;
}

/**
 * The lines of a file of records. A last line that is cut off counts as missing.
 * @param {Uint8Array} bytes
 */
function lines(bytes) {
  const found = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(newline, start);
    const line = bytes.subarray(start, end < 0 ? bytes.length : end);
    if (end < 0 ? asObject(line) : line.some((byte) => byte > 0x20)) found.push(line);
    start += line.length + 1;
  }
  return found;
}

/**
 * One record's published bytes. Where the journal says which part of the file they are, only that part is fetched.
 * @param {string} desk
 * @param {number} seq
 * @param {Row | null} row
 * @returns {Promise<Uint8Array | null>}
 */
export async function readRecord(desk, seq, row) {
  const path = `${desk}/records/${fileOf(seq)}.jsonl`;
  let file = null;
  if (typeof row?.offset === "number" && typeof row.length === "number") {
    // With the newline on each side, which shows that the range is one whole line.
    const before = Math.min(row.offset, 1);
    const headers = { Range: `bytes=${row.offset - before}-${row.offset + row.length}` };
    file = await get(path, { headers, cache: "no-store" }).catch(() => null);
    if (file?.partial) {
      const line = file.bytes.slice(before, -1);
      const whole =
        (!before || file.bytes[0] === newline) && file.bytes.indexOf(newline, before) === before + line.length;
      if (whole && asObject(line)?.seq === seq) return line;
      file = null;
    }
  }
  file ??= await get(path);
  return (file && lines(file.bytes)[(seq - 1) % perFile]?.slice()) ?? null;
}

/**
 * @param {string} desk
 * @param {unknown} fingerprint
 */
export async function readMandate(desk, fingerprint) {
  if (typeof fingerprint !== "string" || !/^0x[0-9a-f]{64}$/i.test(fingerprint)) return null;
  return readBytes(`${desk}/mandates/${fingerprint.toLowerCase()}.json`);
}

/**
 * @param {string} desk
 * @param {unknown} sha256
 * @returns {string | null} the snapshot's path under data/
 */
export const snapshotPath = (desk, sha256) =>
  typeof sha256 === "string" && /^[0-9a-f]{64}$/.test(sha256) ? `${desk}/snapshots/${sha256}.json` : null;

/**
 * Whether the site lists a record as sealed.
 * @param {Summary} summary
 * @param {number} seq
 */
export const listedAsSealed = (summary, seq) =>
  Array.isArray(summary.sealed) && summary.sealed.some((range) => range?.[0] <= seq && seq <= range[1]);
