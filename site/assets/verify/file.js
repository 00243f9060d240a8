// From a reader's file to the checks that it calls for. The file is known by its content, whatever its name.

import { verifier } from "../check/verifier.js";
import { openDecision, readDecision } from "../decision/record.js";
import { asObject, asSHA256 } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { notice } from "../lib/parts.js";
import { claimsAction } from "../lib/words.js";
import { decisionCard, loneSnapshotCard, webCrypto } from "./cards.js";
import { anyHead, findMandate, findRecord, folderOf, offeredBy } from "./find.js";
import { hashIn } from "./input.js";
import { checkFound, siteName } from "./sources.js";

/** @import { Sealbook } from "../../verifier/sealbook.js" */
/** @import { Unchecked } from "../../types.js" */
/** @import { Choices } from "./sources.js" */

/** One byte past what the verifier takes, so that it can name the limit without a huge file being read. */
const largestRead = 64 * 2 ** 20 + 1;

const encoded = (/** @type {string} */ text) => new TextEncoder().encode(text);

/**
 * The files that a proof carries, under the names that a site would give them. They are drawn, and then checked.
 * @param {Sealbook} sealbook
 * @param {Unchecked} record
 * @param {Unchecked} carried
 */
async function bodiesIn(sealbook, record, carried) {
  /** @type {Record<string, Uint8Array>} */
  const bodies = {};
  for (const [i, file] of Array.isArray(carried) ? carried.entries() : []) {
    const { sha256: name, salted } = record?.files?.[i] ?? {};
    const hex = typeof file?.hex === "string" && (file.hex.replace(/^0x/, "").match(/../g) ?? []);
    const bytes =
      typeof file?.text === "string"
        ? encoded(file.text)
        : hex && Uint8Array.from(hex, (pair) => Number.parseInt(String(pair), 16));
    const digits = bytes && (salted ? await sha256(sealbook, bytes) : name);
    if (!bytes || !asSHA256(name) || !digits) continue;
    bodies[digits] = bytes;
    if (salted) bodies[name] = encoded(JSON.stringify({ salt: file.salt, sha256: digits }));
  }
  return bodies;
}

/**
 * @param {Sealbook} sealbook
 * @param {Uint8Array} bytes
 * @param {Unchecked} content a proof or a record
 * @param {Choices} choices
 */
async function checkRecord(sealbook, bytes, content, choices) {
  const { tx, site } = choices;
  const isProof = content.proof !== undefined;
  const record = isProof ? content.records?.[0] : content;
  const [folder, head] = await Promise.all([folderOf(site, record), anyHead(site, record?.chainId ?? null)]);
  const namesSeal = Boolean(isProof && content.seal);
  const decision = await openDecision(record, { bodies: await bodiesIn(sealbook, record, content.files) }, folder);
  // A proof is judged by its own snapshot and mandate, never by the site's.
  if (isProof) {
    decision.shown.snapshot = typeof content.snapshot === "string" ? encoded(content.snapshot) : undefined;
    decision.shown.mandate = undefined;
  }
  const options = { offeredRpc: offeredBy(head), shown: decision.shown };
  let account = "";

  /** @type {Parameters<typeof decisionCard>[2]["job"]} */
  async function job(_, watch) {
    const verify = (/** @type {object} */ more) => sealbook.verify(bytes, { ...watch, ...options, ...more });
    if (namesSeal) return verify({});
    if (folder) {
      account = `The file does not name its seal, so that was looked up on ${siteName(site)}.`;
      return verify({ site });
    }
    if (!tx) {
      account = `${siteName(site)} does not have this record, so its seal was not looked for. To look it up, give its site under “For another site’s hash or file”.`;
      return verify({});
    }
    account = "The seal was looked for in the transaction that you gave.";
    const report = await verify({ tx });
    // Only a trade is sure to be sealed by a transaction of its own.
    if (report.verdict !== "failed" || claimsAction(record?.outcome) || record?.trade) return report;
    account =
      "The transaction that you gave does not hold this record’s fingerprint. A record with no trade is often sealed through later ones, which only its site or its proof has.";
    return verify({});
  }
  return decisionCard(decision, choices, {
    job,
    beside: () => account && h("p", { id: "lookup" }, account),
    bytes: await sealbook.canon(JSON.stringify(record ?? null)),
  });
}

/**
 * @param {Sealbook} sealbook
 * @param {Uint8Array} bytes
 * @returns {Promise<string | null>} null for what is no JSON, on a page with no Web Crypto
 */
async function sha256(sealbook, bytes) {
  const byChecker = () => sealbook.verify(bytes, { name: `${"0".repeat(64)}.json` }).catch(() => null);
  return (await webCrypto(bytes)) ?? (await byChecker())?.snapshot ?? null;
}

/**
 * A file that a record may name: a snapshot, a mandate, or a body.
 * @param {Sealbook} sealbook
 * @param {string} name
 * @param {Uint8Array} bytes
 * @param {Uint8Array | Error} canonical
 * @param {Choices} choices
 */
async function checkNamedFile(sealbook, name, bytes, canonical, choices) {
  const { site } = choices;
  const find = async (/** @type {string | null} */ digits) => (digits ? findRecord(sealbook, site, digits) : null);
  const json = canonical instanceof Error ? null : canonical;
  const [named, actual] = [hashIn(name), await sha256(sealbook, bytes)];
  let [digits, found] = [named, await find(named)];
  if (!found || found.part === "record" || found.part === "call") [digits, found] = [actual, await find(actual)];
  // Saving a file again changes its hash, and the check says how.
  for (const other of json ? [() => sha256(sealbook, json), () => findMandate(site, json)] : []) {
    if (found) break;
    digits = await other();
    found = await find(digits);
  }

  if (!found || !digits) {
    const unknown = `No record on ${siteName(site)} names this file.`;
    if (named && json) return [notice("warn", unknown), await loneSnapshotCard(sealbook, bytes, named, choices)];
    return notice(
      "warn",
      unknown,
      " It is no proof and no record",
      json ? "." : `: ${/** @type {Error} */ (canonical).message}`,
    );
  }
  const { folder, seq, part } = found;
  if (part === "snapshot" && digits !== actual) {
    const onward = h(
      "p",
      null,
      h("a", { href: folder.link(seq) }, `Record ${seq}`),
      " names a snapshot, and this file is not exactly that one.",
    );
    return [onward, await loneSnapshotCard(sealbook, bytes, digits, choices)];
  }
  const decision = await readDecision(
    folder,
    seq,
    part === "body" ? { bodies: { [digits]: bytes } } : { [part]: bytes },
  );
  return checkFound({ ...found, decision }, "Your file", choices);
}

/**
 * @param {File} file
 * @param {Choices} choices
 */
export async function checkFile(file, choices) {
  const sealbook = await verifier();
  const bytes = new Uint8Array(await file.slice(0, largestRead).arrayBuffer());
  // Read by the verifier, so that what is drawn is what it judges, however the file was saved.
  const canonical = await sealbook.canon(bytes).catch((/** @type {Error} */ error) => error);
  const content = canonical instanceof Error ? null : asObject(canonical);
  const isRecord = content?.proof !== undefined || content?.schemaVersion !== undefined;
  return isRecord
    ? checkRecord(sealbook, bytes, content, choices)
    : checkNamedFile(sealbook, file.name, bytes, canonical, choices);
}
