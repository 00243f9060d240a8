// Finds and verifies a desk's newest sealed record, whose word for the mode no later edit can change.

import { asObject } from "../lib/data.js";
import { fileOf } from "../lib/folder.js";

/** @import { Sealbook, VerifyOptions } from "../../verifier/sealbook.js" */
/** @import { Facts } from "./facts.js" */

/**
 * @param {Facts} facts
 * @returns {Promise<number | null>} by the site's list of seals
 */
async function newestListed({ folder, summary }) {
  for (let file = fileOf(summary.seals ?? 0); file >= 0; file--) {
    const seals = await folder.seals(file);
    if (!seals) break;
    const seq = seals.findLast((seal) => seal?.recordSeq > 0 && seal.recordSeq <= summary.records)?.recordSeq;
    if (seq) return seq;
  }
  return null;
}

/**
 * @param {Sealbook} sealbook
 * @param {Facts} facts
 * @param {VerifyOptions} options
 * @returns {Promise<{ seq: number, verdict: string, record: import("../../types.js").Unchecked } | null>}
 */
export async function checkNewestSealed(sealbook, facts, options) {
  const seq = await newestListed(facts);
  const record = seq && (await facts.folder.record(seq));
  if (!seq || !record) return null;
  const { verdict } = await sealbook.verify(facts.folder.page(seq), { ...options, shown: { record } });
  return { seq, verdict, record: asObject(record) };
}
