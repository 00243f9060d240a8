// Finds the decision that a fingerprint or a snapshot's hash belongs to, from static files alone.

import { readBytes, readDesks, readJSON, readRow, snapshotPath } from "../lib/data.js";

/**
 * The hash in what a reader pasted, which may be a file name or a whole address.
 * @param {string} text
 * @returns {string | null} 64 lower-case digits
 */
export const hashIn = (text) => /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/.exec(text.toLowerCase())?.[0] ?? null;

/**
 * @param {string} desk
 * @param {string} digits
 */
async function findInDesk(desk, digits) {
  /** @type {[string, number][]} */
  const entries = (await readJSON(`${desk}/find/${digits.slice(0, 2)}.json`))?.find ?? [];
  // The index holds only the start of each hash.
  for (const [, seq] of entries.filter(([start]) => digits.startsWith(start))) {
    const row = await readRow(desk, seq);
    if (row?.fingerprint === `0x${digits}`) return { desk, seq, isSnapshot: false };
    if (row?.snapshot === digits) return { desk, seq, isSnapshot: true };
  }
  return null;
}

/**
 * Where the site says that a hash belongs. That is a claim until the record has been checked.
 * @param {string} digits
 */
export async function findDecision(digits) {
  const desks = await readDesks();
  return (await Promise.all(desks.map((desk) => findInDesk(desk, digits)))).find(Boolean) ?? null;
}

/**
 * A published snapshot that no record may name.
 * @param {string} digits
 */
export async function findSnapshot(digits) {
  const desks = await readDesks();
  return (await Promise.all(desks.map((desk) => readBytes(`${snapshotPath(desk, digits)}`)))).find(Boolean) ?? null;
}

/**
 * The RPCs that this site offers for a chain.
 * @param {unknown} chainId
 * @returns {Promise<string[]>}
 */
export async function offeredFor(chainId) {
  const heads = await Promise.all((await readDesks()).map((desk) => readJSON(`${desk}/head.json`)));
  return heads
    .filter((head) => head?.chainId === chainId && typeof head.rpc === "string")
    .slice(0, 1)
    .map((head) => head.rpc);
}
