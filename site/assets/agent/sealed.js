// Finds and verifies a desk's newest sealed record, whose word for the mode no later edit can change.

import { asObject } from "../lib/data.js";
import { fileOf } from "../lib/folder.js";

/** @import { Sealbook, VerifyOptions } from "../../verifier/sealbook.js" */
/** @import { AgentPage, AgentState } from "./facts.js" */

/**
 * @param {AgentState} state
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
 * @param {AgentPage} page
 * @param {VerifyOptions} options
 */
export async function checkNewestSealed(sealbook, { store, memory }, options) {
  const { folder } = store.state;
  const seq = await newestListed(store.state);
  const record = seq && (await folder.record(seq));
  if (!seq || !record) return;
  const report = await sealbook.verify(folder.page(seq), { ...options, shown: { record } });
  store.set({ sealed: { seq, verdict: report.verdict, record: asObject(record) } });
  memory.learn(report);
}
