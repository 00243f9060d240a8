// What this browser keeps of each desk that its reader has verified: fingerprints, and a record as evidence.

import { parseJSON, thisSite } from "../lib/data.js";

/** @import { Folder } from "../lib/folder.js" */

/**
 * @typedef {object} Kept
 * @property {string} key its place in the storage
 * @property {number} seq the newest record that the reader verified
 * @property {string} fingerprint
 * @property {string} text
 * @property {string} at
 * @property {Record<number, string>} fingerprints by seq, of the records that links tie to a verified seal
 * @property {string} [lastText] the highest of those, so that a site which still has it costs no verifier
 */

const prefix = "sealbook:verified:";

/** With more than this, every second one of the older half is dropped. */
const mostFingerprints = 1024;

/** Sites under one origin share their storage. */
const here = prefix + thisSite.pathname;

/** @param {Folder} folder */
export const keyOf = ({ elsewhere, site, desk }) => (elsewhere ? prefix + site : here) + desk;

/**
 * For a record whose site is not known.
 * @param {number | null} chainId
 * @param {string} desk
 */
export const keyOfFile = (chainId, desk) => `${prefix}${chainId}:${desk}`;

/** @returns {Storage | null} null where the browser keeps nothing for this site */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

const keys = () => Object.keys(storage() ?? {}).filter((key) => key.startsWith(prefix));

export const desksKeptHere = () => keys().flatMap((key) => (key.startsWith(`${here}0x`) ? key.slice(here.length) : []));

/**
 * All that is kept of a desk: under this key, and from any other site or file on the same chain.
 * @param {string} ownKey
 * @param {string} desk
 * @param {unknown} chainId
 * @returns {Kept[]}
 */
export function recall(ownKey, desk, chainId) {
  return keys().flatMap((key) => {
    const kept = key.endsWith(desk) && parseJSON(storage()?.getItem(key) ?? "");
    if (!Number.isSafeInteger(kept?.seq)) return [];
    const record = parseJSON(kept.text);
    if (key !== ownKey && record?.chainId !== chainId) return [];
    const before = kept.seq > 1 && record?.prevHash && { [kept.seq - 1]: record.prevHash.toLowerCase() };
    return { ...kept, key, fingerprints: { ...kept.fingerprints, ...before, [kept.seq]: kept.fingerprint } };
  });
}

/**
 * The records whose fingerprints are kept, lowest first.
 * @param {Pick<Kept, "fingerprints">} kept
 */
export const seqsOf = ({ fingerprints }) => Object.keys(fingerprints).map(Number);

/**
 * @param {Kept} kept
 * @returns {boolean} false where the storage is full or turned off
 */
export function keep({ key, ...kept }) {
  let entries = Object.entries(kept.fingerprints);
  while (entries.length > mostFingerprints) {
    entries = entries.filter((_, i) => i % 2 === 0 || i >= entries.length - mostFingerprints / 2);
  }
  try {
    localStorage.setItem(key, JSON.stringify({ ...kept, fingerprints: Object.fromEntries(entries) }));
    return true;
  } catch {
    return false;
  }
}

/** @param {Kept} kept */
export const forget = ({ key }) => storage()?.removeItem(key);
