// Fetches a decision once. The same bytes are then drawn and checked, so a host cannot serve one thing for each.

import { asObject, readBytes, readMandate, readRecord, readRow, snapshotPath } from "../lib/data.js";

/** @import { Shown } from "../../types.js" */

/**
 * @param {string} desk
 * @param {number} seq
 */
export async function readDecision(desk, seq) {
  const row = await readRow(desk, seq);
  const bytes = await readRecord(desk, seq, row);
  const record = asObject(bytes);
  // Only from version 3 does a record name its snapshot, and only from version 1 its mandate.
  const path = record?.schemaVersion === 3 && snapshotPath(desk, record.snapshot?.sha256);
  const [snapshot, mandate] = await Promise.all([
    path ? readBytes(path).catch(() => null) : null,
    record?.schemaVersion > 0 ? readMandate(desk, record.mandate?.fingerprint).catch(() => null) : null,
  ]);
  /** @type {Shown} */
  const shown = { record: bytes ?? undefined, snapshot: snapshot ?? undefined, mandate: mandate ?? undefined };
  return { row, record, shown };
}
