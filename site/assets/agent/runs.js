// A run is the records that `follows` joins, such as an agent's model calls and the entry that they led to.

/** @import { Row } from "../../types.js" */

/** @typedef {Row[]} Run oldest first, and never empty */

/** @param {Run} run */
export const endOf = (run) => run[run.length - 1];

/**
 * The record that stands for a run: its last entry, or else its last call.
 * @param {Run} run
 */
export const headOf = (run) => run.findLast((row) => row.outcome === "entry") ?? endOf(run);

/**
 * @param {Row[]} rows
 * @returns {Run[]} by their last records, oldest first
 */
export function runsOf(rows) {
  /** @type {Map<unknown, Run>} */
  const bySeq = new Map();
  for (const row of rows.toSorted((a, b) => a.seq - b.seq)) {
    const run = bySeq.get(row.follows) ?? [];
    run.push(row);
    bySeq.set(row.seq, run);
  }
  return [...new Set(bySeq.values())].sort((a, b) => endOf(a).seq - endOf(b).seq);
}
