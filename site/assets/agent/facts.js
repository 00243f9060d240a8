// What the agent page knows of a desk, from whom and since when, and which source it believes where they differ.

import { statesResults } from "../lib/desk.js";
import { stateOf, traitsOf } from "../lib/words.js";

/** @import { AuditReport, OtherDesks, ScoreReport, Statement } from "../../verifier/sealbook.js" */
/** @import { Performance, Point, Row, Summary, Unchecked, Valuation } from "../../types.js" */
/** @import { Finding } from "../check/compare.js" */
/** @import { Outcome, Page } from "../check/run.js" */
/** @import { Folder } from "../lib/folder.js" */

/**
 * The operator's word, all of one reading of the site.
 * @typedef {object} Published
 * @property {Summary} summary
 * @property {Unchecked} newest the newest record, or null
 * @property {Unchecked} valued the record whose figures the summary gives, or null
 * @property {Point[]} points
 * @property {Row | null} latestTrade
 * @property {Uint8Array | null} mandate the one in force
 * @property {number} stateSeenAt when this page first read the summary's state, by the reader's clock
 * @property {number} movedSeenAt likewise, its newest sign of a move on the chain
 */

/**
 * What the reader's own checks have found.
 * @typedef {object} Checked
 * @property {Outcome<Statement> | null} statement
 * @property {Outcome<AuditReport> | null} audit
 * @property {Outcome<ScoreReport> | null} score
 * @property {Outcome<OtherDesks> | null} others
 * @property {{ seq: number, verdict: string, record: Unchecked } | null} sealed the newest sealed record
 * @property {Finding | null} remembered
 */

/** @typedef {{ folder: Folder, minute: number } & Published & Checked} AgentState */
/** @typedef {Page<AgentState>} AgentPage */

/** @param {Pick<AgentState, "statement">} state */
export const verifiedStatement = ({ statement }) =>
  statement?.report?.verdict === "verified" ? statement.report : null;

/** @param {Pick<AgentState, "sealed">} state */
export const sealedRecord = ({ sealed }) => (sealed?.verdict === "verified" ? sealed.record : null);

/**
 * For a check that is given no address of this site, and so cannot read the site's offer there.
 * @param {Pick<AgentState, "folder" | "summary">} state
 */
export const offeredRpcs = ({ folder, summary }) => [...folder.offeredRpc, ...(summary.rpc ? [summary.rpc] : [])];

/** @param {Statement | null} statement */
export const heldMoney = (statement) => typeof statement?.returnBps === "number";

/**
 * Whether there is a return to speak of. Any source may say that there is, and none can say that there is not.
 * @param {Pick<AgentState, "summary" | "newest" | "statement">} state
 */
export const trades = (state) =>
  statesResults(state.summary) ||
  (state.newest && traitsOf(state.newest.schemaVersion).decision) ||
  heldMoney(verifiedStatement(state)) ||
  [state.summary.state, verifiedStatement(state)?.state].some((word) => word === "live" || word === "closed");

/**
 * The Desk's state by each source. Once the chain has been read, the operator's counts only if it came later.
 * @param {Pick<AgentState, "summary" | "statement" | "stateSeenAt">} state
 */
export function deskStates(state) {
  const chain = verifiedStatement(state)?.state ?? null;
  const said = state.summary.state ?? null;
  const isNews = !chain || (said !== chain && state.stateSeenAt > Number(state.statement?.at));
  const operator = isNews ? said : null;
  // Word that a Desk has stopped is worth heeding at once. Word that it trades again waits for the chain.
  return { chain, operator, halt: [chain, operator].find(stateOf) ?? null };
}

/**
 * The mode by each source. A record's word counts for more than the summary's.
 * @param {Pick<AgentState, "summary" | "newest" | "sealed">} state
 * @returns {{ sealed: string | null, operator: string | null }}
 */
export const modes = (state) => ({
  sealed: sealedRecord(state)?.mode ?? null,
  operator: (state.newest ?? state.summary).mode ?? null,
});

/**
 * @typedef {object} Claim the figures that the operator publishes
 * @property {number} seq
 * @property {string} at
 * @property {boolean} paper by the record that they come from, whatever the desk did before or has done since
 * @property {Performance | null} [performance]
 * @property {Valuation} valuation
 * @property {{ at: string, valuation: Valuation }} held newer than the rest when a trade or a withdrawal followed
 */

/**
 * @param {Pick<AgentState, "summary" | "valued" | "sealed">} state
 * @returns {Claim | null}
 */
export function claimOf(state) {
  const { valued, held } = state.summary;
  if (!valued) return null;
  const record = (state.sealed?.seq === valued.seq && sealedRecord(state)) || state.valued;
  return { ...valued, paper: (record ?? state.summary).mode === "paper", held: held ?? valued };
}

/** @param {Pick<AgentState, "summary" | "newest" | "valued" | "sealed">} state */
export const onPaper = (state) => claimOf(state)?.paper ?? modes(state).operator === "paper";
