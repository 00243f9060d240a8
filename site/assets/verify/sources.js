// From a pasted hash or a dropped file to the checks that it calls for.

import { decisionTarget, linkRPCs, verifier } from "../check/verifier.js";
import { readDecision } from "../decision/published.js";
import { asDesk, asObject, readSummary } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { notice } from "../lib/parts.js";
import { decisionCard, snapshotCard } from "./cards.js";
import { findDecision, findSnapshot, hashIn, offeredFor } from "./find.js";

/** @typedef {{ rpc: string[], tx: string }} Choices the reader's */

/** One byte past what the verifier takes, so that it can name the limit without a huge file being read. */
const largestRead = 64 * 2 ** 20 + 1;

/**
 * @param {string} text
 * @param {Choices} choices
 */
export async function checkHash(text, { rpc }) {
  const digits = hashIn(text);
  if (!digits)
    return notice(
      "warn",
      "That is not a whole hash. One has 64 digits, 0 to 9 and a to f, with or without 0x before them.",
    );
  const found = await findDecision(digits);
  if (!found) {
    const bytes = await findSnapshot(digits);
    return bytes
      ? [
          notice("warn", "This site has that snapshot, but lists no decision that names it."),
          snapshotCard(bytes, digits),
        ]
      : notice(
          "warn",
          "This site has no record or snapshot with that hash. It may be another site’s, or newer than this copy.",
        );
  }

  const { desk, seq, isSnapshot } = found;
  const { record, shown } = await readDecision(desk, seq);
  const named = record?.snapshot?.sha256;
  // A false index could lead to some other record, which is sound but was not asked about.
  const fingerprint = shown.record && (await (await verifier()).hash(shown.record).catch(() => null));
  const asked = isSnapshot ? named === digits : fingerprint === `0x${digits}`;
  const decision = decisionCard({ record, shown, page: found }, async (sealbook, watch) => {
    const report = await sealbook.verify(decisionTarget(desk, seq), { ...watch, rpc, shown });
    if (asked || report.verdict === "failed" || report.verdict === "inconclusive") return report;
    throw new Error(`This site lists that hash under decision ${seq}, but the record there does not have it.`);
  });
  if (!asked || !named) return decision;
  if (!shown.snapshot) return [notice("warn", "The decision names a snapshot that this site does not have."), decision];
  const snapshot = snapshotCard(shown.snapshot, named);
  const onward = h(
    "p",
    null,
    `This is the snapshot of decision ${seq}, which has `,
    h("a", { href: "#decision" }, "a verdict of its own"),
    " below.",
  );
  return isSnapshot ? [onward, snapshot, decision] : [decision, snapshot];
}

/**
 * Where this site publishes a record's place in its history.
 * @param {import("../../types.js").Unchecked} record
 */
async function pageOf(record) {
  const desk = asDesk(record?.desk);
  const summary = desk && (await readSummary(desk).catch(() => null));
  const here =
    summary &&
    summary.chainId === record.chainId &&
    Number.isInteger(record.seq) &&
    record.seq >= 1 &&
    record.seq <= summary.records;
  return here ? { desk, seq: Number(record.seq) } : null;
}

/**
 * @param {File} file
 * @param {Choices} choices
 */
export async function checkFile(file, { rpc, tx }) {
  const bytes = new Uint8Array(await file.slice(0, largestRead).arrayBuffer());
  // Read by the verifier, so that what is drawn is what it judges, however the file was saved.
  const content = asObject(await (await verifier()).canon(bytes).catch(() => null));
  const isProof = content?.proof !== undefined;
  const isRecord = !isProof && content?.schemaVersion !== undefined;
  // A second download of a snapshot is named "<hash> (1).json".
  const digits = hashIn(file.name);
  if (digits && !isProof && !isRecord) return snapshotCard(bytes, digits);

  const record = isProof ? content.records?.[0] : isRecord ? content : null;
  const snapshot =
    isProof && typeof content.snapshot === "string" ? new TextEncoder().encode(content.snapshot) : undefined;
  // A record alone says nothing of its seal, but this site may know the way to it.
  const page = isRecord && !tx ? await pageOf(record) : null;
  const offeredRpc = [...linkRPCs(), ...(await offeredFor(record?.chainId).catch(() => []))];
  const decision = decisionCard({ record, shown: { snapshot }, page }, (sealbook, watch) =>
    page
      ? sealbook.verify(decisionTarget(page.desk, page.seq), { ...watch, rpc, shown: { record: bytes } })
      : sealbook.verify(bytes, { ...watch, rpc, offeredRpc, ...(tx && { tx }) }),
  );
  const named = record?.snapshot?.sha256;
  return [decision, snapshot && typeof named === "string" && snapshotCard(snapshot, named)];
}
