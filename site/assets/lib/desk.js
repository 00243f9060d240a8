// How a desk is introduced, on the home page and on its own.

import { h } from "./dom.js";
import { change, fromNow, moment, money, short } from "./format.js";
import { builtinTag, tag } from "./parts.js";
import { modeOf, stateOf } from "./words.js";

/** @import { Summary } from "../../types.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {unknown} name
 * @param {string} desk
 */
export const deskName = (name, desk) => (typeof name === "string" && name.trim() ? name : `Agent ${short(desk)}`);

/**
 * Whether a desk's records speak of holdings and returns. Those of version 4 do not.
 * @param {Summary} summary
 */
export const statesResults = ({ valued, version }) => Boolean(valued) || (version ?? 0) < 4;

/**
 * Nothing for a Desk that can trade.
 * @param {unknown} state
 */
export function stateTag(state) {
  const halt = stateOf(state);
  return halt && tag(halt.name, state === "seal_only" ? "" : "warn");
}

/**
 * What a desk is doing. A desk that cannot trade is never described by the mode in which it once did.
 * @param {Pick<Summary, "mode" | "state" | "stopped">} desk
 */
export function activity({ mode, state, stopped }) {
  const halt = stateOf(state) ?? (stopped ? { line: "" } : null);
  const shownMode = mode && (!halt || modeOf(mode).pretend) ? mode : null;
  const sealsOnPaper = state === "seal_only" && shownMode;
  return {
    halted: Boolean(stateOf(state)),
    mode: shownMode,
    line: (sealsOnPaper ? null : halt?.line) ?? (shownMode && modeOf(shownMode).line),
  };
}

/** @param {Summary} summary */
export const advisorTag = ({ advisor }) =>
  advisor?.model && (builtinTag(advisor.mode) || tag(`Model: ${advisor.model}`));

/**
 * Tags, led by whose word they are.
 * @param {Child} source
 * @param {...Child} tags
 */
export function attributed(source, ...tags) {
  const row = h("p", { class: "tags" }, tags);
  if (row.hasChildNodes()) row.prepend(h("span", { class: "source" }, source));
  return row;
}

/**
 * @param {Child} label
 * @param {Child} value
 * @param {...Child} beside
 */
export const stat = (label, value, ...beside) =>
  h(
    "div",
    null,
    h("dt", null, label),
    h(
      "dd",
      null,
      h("strong", null, value),
      beside.map((line) => line && h("small", null, line)),
    ),
  );

/** @param {number | null | undefined} bps */
export const toned = (bps) => h("span", { class: !bps ? "" : bps > 0 ? "gain" : "loss" }, change(bps));

/** @param {Summary} summary */
function lastSeal({ lastSeal: seal, contract, sealed }) {
  const label = "Last seal listed";
  if (seal?.at) return stat(label, fromNow(seal.at), moment(seal.at));
  if (seal) return stat(label, `Record ${seal.recordSeq}`);
  if (contract === false) return stat(label, "Never sealed", "It has no contract.");
  return stat(label, sealed ? "None yet" : "–");
}

/**
 * The operator's figures. A return gets its colour only once the reader has checked it.
 * @param {Summary} summary
 */
export function claimedFigures(summary) {
  if (!statesResults(summary)) return h("dl", { class: "stats claimed" }, lastSeal(summary));
  const claim = summary.held ?? summary.valued;
  const paper = summary.mode === "paper";
  const returns = summary.valued?.performance;
  return h(
    "dl",
    { class: "stats claimed" },
    stat(paper ? "Paper value" : "Claimed value", money(claim?.valuation.totalUsdg), claim ? "USDG" : "Not stated"),
    stat(
      paper ? "Paper return" : "Claimed return",
      change(returns?.returnBps),
      returns ? `Benchmark ${change(returns.benchmarkReturnBps)}` : "Not stated",
    ),
    lastSeal(summary),
  );
}
