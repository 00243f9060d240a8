// What the agent page knows of a desk, and which source it believes where they differ.

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { Performance, Point, Summary, Unchecked, Valuation } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */

/**
 * The operator's word.
 * @typedef {object} Published
 * @property {Summary} summary
 * @property {Unchecked} newest the newest record, or null
 * @property {Point[]} points
 */

/**
 * What the reader's own checks have found.
 * @typedef {object} Checked
 * @property {Statement | null} statement only a verified one
 * @property {Unchecked} sealed the newest sealed record, once it is verified, or null
 */

/** @typedef {{ folder: Folder } & Published & Checked} Facts */

/**
 * A record's word counts for more than the summary's, and a verified record's for most.
 * @param {Facts} facts
 * @returns {string | null}
 */
export const modeOfDesk = ({ sealed, newest, summary }) => (sealed ?? newest ?? summary).mode ?? null;

/** @param {Statement | null} statement */
export const heldMoney = (statement) => typeof statement?.returnBps === "number";

/**
 * The figures that the operator publishes. `held` is newer than the rest when a trade or a withdrawal followed them.
 * @param {Facts} facts
 * @returns {{ seq: number, at: string, performance?: Performance | null, held: Valuation, heldAt: string } | null}
 */
export function claimOf({ summary: { valued, held } }) {
  if (!valued) return null;
  const { valuation, at } = held ?? valued;
  return { seq: valued.seq, at: valued.at, performance: valued.performance, held: valuation, heldAt: at };
}
