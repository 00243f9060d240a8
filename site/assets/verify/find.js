// Finds the record that a hash or a file belongs to, from a site's static files alone.

import { readDecision } from "../decision/record.js";
import { asDesk, asObject, asText, readDesks } from "../lib/data.js";
import { Folder } from "../lib/folder.js";
import { paths } from "../lib/formats.js";

/** @import { Sealbook } from "../../verifier/sealbook.js" */
/** @import { Unchecked } from "../../types.js" */
/** @import { Decision } from "../decision/record.js" */

/**
 * @typedef {object} Found
 * @property {Folder} folder
 * @property {number} seq
 * @property {Decision} decision
 * @property {"record" | "snapshot" | "mandate" | "body" | "call"} part what of that record the hash is
 */

/** @param {URL} site */
const foldersOf = async (site) => (await readDesks(site)).map((desk) => new Folder(desk, site));

/**
 * The first thing that any desk of a site has.
 * @template T
 * @param {URL} site
 * @param {(folder: Folder) => Promise<T | null>} look
 */
export const inAnyDesk = async (site, look) =>
  (await Promise.all((await foldersOf(site)).map(look))).find(Boolean) ?? null;

/**
 * What a hash is to a record, by the record's own bytes. A false index could lead to some other record, which is
 * sound but was not asked about.
 * @param {Sealbook} sealbook
 * @param {Decision} decision
 * @param {string} digits
 * @returns {Promise<Found["part"] | null>}
 */
async function partWith(sealbook, { record, shown }, digits) {
  if (!record || !shown.record) return null;
  if (record.snapshot?.sha256 === digits) return "snapshot";
  if (String(record.mandate?.fingerprint).toLowerCase() === `0x${digits}`) return "mandate";
  if (record.call?.id === digits) return "call";
  const names = (/** @type {Unchecked} */ file) =>
    file?.sha256 === digits || (file?.salted && asObject(shown.bodies?.[file.sha256])?.sha256 === digits);
  if (Array.isArray(record.files) && record.files.some(names)) return "body";
  return (await sealbook.hash(shown.record).catch(() => null)) === `0x${digits}` ? "record" : null;
}

/**
 * @param {Sealbook} sealbook
 * @param {URL} site
 * @param {string} digits
 * @returns {Promise<Found | null>}
 */
export function findRecord(sealbook, site, digits) {
  return inAnyDesk(site, async (folder) => {
    const [index, summary] = await Promise.all([folder.json(paths.find(digits.slice(0, 2))), folder.summary()]);
    /** @type {[string, number][]} */
    const entries = index?.find ?? [];
    const listed = [
      // The index holds only the start of each hash.
      ...entries.filter(([start]) => digits.startsWith(start)).map(([, seq]) => seq),
      ...(summary?.mandates ?? []).filter((entry) => entry.fingerprint === `0x${digits}`).map((entry) => entry.fromSeq),
    ];
    for (const seq of listed) {
      const decision = await readDecision(folder, seq);
      const part = await partWith(sealbook, decision, digits);
      if (part) return { folder, seq, decision, part };
    }
    if (listed.length === 0) return null;
    const row = await folder.row(listed[0]);
    if (row?.fingerprint !== `0x${digits}`) return null;
    throw new Error(`The site lists that hash under record ${listed[0]}, but the record there does not have it.`);
  });
}

/**
 * The fingerprint under which a site publishes a mandate with this content.
 * @param {URL} site
 * @param {Uint8Array} canonical
 */
export function findMandate(site, canonical) {
  return inAnyDesk(site, async (folder) => {
    for (const { fingerprint } of ((await folder.summary())?.mandates ?? []).toReversed()) {
      const published = await folder.mandate(fingerprint);
      if (published && asText(published) === asText(canonical)) return fingerprint.slice(2);
    }
    return null;
  });
}

/**
 * A published snapshot that no record may name.
 * @param {URL} site
 * @param {string} digits
 */
export const findSnapshot = (site, digits) => inAnyDesk(site, (folder) => folder.snapshot(digits));

/**
 * The folder in which a site has a record's place in its history, if it has.
 * @param {URL} site
 * @param {Unchecked} record
 */
export async function folderOf(site, record) {
  const desk = asDesk(record?.desk);
  const folder = desk ? new Folder(desk, site) : null;
  const head = await folder?.head().catch(() => null);
  return head && head.chainId === record.chainId && record.seq >= 1 && record.seq <= head.records ? folder : null;
}

/**
 * The head of a site's first desk on a chain, or on any.
 * @param {URL} site
 * @param {unknown} [chainId]
 */
export const anyHead = (site, chainId) =>
  inAnyDesk(site, async (folder) => {
    const head = await folder.head();
    return head && (chainId === undefined || head.chainId === chainId) ? head : null;
  }).catch(() => null);

/**
 * The RPCs that this page's address and a site offer.
 * @param {import("../../types.js").Head | null} head
 */
export const offeredBy = (head) => [
  ...new URLSearchParams(location.search).getAll("rpc"),
  ...(typeof head?.rpc === "string" ? [head.rpc] : []),
];
