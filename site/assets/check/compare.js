// Holds a site's records against the fingerprints that the browser has kept. A record commits to all before it, so
// another in its place means that the history was written again.

import { asDesk, asObject, asText } from "../lib/data.js";
import { fileOf } from "../lib/folder.js";
import { perFile } from "../lib/formats.js";
import { seqsOf } from "./kept.js";
import { verifier } from "./verifier.js";

/** @import { Head } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Kept } from "./kept.js" */

/**
 * @typedef {object} Finding
 * @property {"different" | "unread" | "shorter" | "same"} kind
 * @property {Kept} kept
 * @property {number} seq the record that differs or could not be read, or else the highest that agrees, or 0
 * @property {number} [records] how many a shorter copy has
 */

/**
 * A record that the page shows.
 * @typedef {object} Drawn
 * @property {number} seq
 * @property {Uint8Array} [bytes]
 * @property {boolean} [readersOwn] the site is not to blame for it
 */

const gravestFirst = ["different", "unread", "shorter", "same"];

/** @param {Finding[]} findings */
export const gravest = (findings) =>
  findings.toSorted((a, b) => gravestFirst.indexOf(a.kind) - gravestFirst.indexOf(b.kind))[0] ?? null;

/**
 * @param {Uint8Array} bytes
 * @returns {Promise<string | null>} null unless they are a valid record
 */
export async function fingerprintOf(bytes) {
  return (await verifier()).hash(bytes).catch((error) => {
    if (["InputError", "InvalidRecordError", "NewerVersionError"].includes(error.name)) return null;
    throw error;
  });
}

/**
 * Only another record in its place is a contradiction. A stale file, a refusal and a holding page merely lack it.
 * @param {Folder} folder
 * @param {Kept} kept
 * @param {number} seq
 * @param {Uint8Array | null} bytes
 * @returns {Promise<Finding>}
 */
async function compareOne(folder, kept, seq, bytes) {
  if (!bytes || asDesk(asObject(bytes)?.desk) !== folder.desk) return { kind: "unread", kept, seq };
  const text = seq === kept.seq ? kept.text : seq === seqsOf(kept).at(-1) && kept.lastText;
  // The same record may be saved another way, which only the verifier can tell.
  const same = asText(bytes) === text || (await fingerprintOf(bytes)) === kept.fingerprints[seq];
  return { kind: same ? "same" : "different", kept, seq };
}

/**
 * Compares the record that was verified, the one that is drawn, and the highest that both sides have.
 * @param {Folder} folder
 * @param {Head | null} head
 * @param {Kept} kept
 * @param {Drawn} [drawn]
 * @returns {Promise<Finding>} rejects while the site or the verifier cannot be reached
 */
export async function compare(folder, head, kept, drawn) {
  if (!head) return { kind: "unread", kept, seq: kept.seq };
  const { records } = head;
  const known = seqsOf(kept);
  const shared = known.filter((seq) => seq <= records);
  const comparing = shared
    .filter((seq) => seq === shared.at(-1) || seq === kept.seq)
    .map(async (seq) => compareOne(folder, kept, seq, await folder.record(seq)));
  if (drawn?.bytes && !drawn.readersOwn && shared.includes(drawn.seq))
    comparing.push(compareOne(folder, kept, drawn.seq, drawn.bytes));
  const found = gravest(await Promise.all(comparing));
  if (found && found.kind !== "same") return found;
  return { kind: shared.length < known.length ? "shorter" : "same", kept, seq: shared.at(-1) ?? 0, records };
}

/**
 * The fingerprints of the records before a verified one, for a file's length and as far as their links hold.
 * They are what tells a shorter rewrite from an old copy.
 * @param {Folder} folder
 * @param {number} seq
 * @param {Uint8Array} bytes
 */
export async function fingerprintsBefore(folder, seq, bytes) {
  const files = [...new Set([fileOf(Math.max(1, seq - perFile)), fileOf(Math.max(1, seq - 1))])];
  const lines = await Promise.all(files.map((file) => folder.records(file).catch(() => null)));
  /** @type {Record<number, string>} */
  const found = {};
  let later = bytes;
  for (let at = seq - 1; at >= Math.max(1, seq - perFile); at--) {
    const named = asObject(later)?.prevHash?.toLowerCase();
    if (!named) break;
    found[at] = named;
    const line = lines[fileOf(at) - files[0]]?.[(at - 1) % perFile];
    if (!line || (await fingerprintOf(line)) !== named) break;
    later = line;
  }
  return found;
}
