// How a desk is introduced, on the home page and on its own.

import { h } from "./dom.js";
import { change, fromNow, moment, money, short } from "./format.js";
import { builtinTag, modeTag, tag } from "./parts.js";

/** @import { Summary, Valued } from "../../types.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {unknown} name
 * @param {string} desk
 */
export const deskName = (name, desk) => (typeof name === "string" && name.trim() ? name : `Agent ${short(desk)}`);

/** @param {Summary} summary */
export const deskTags = (summary) =>
  h(
    "p",
    { class: "tags" },
    summary.mode && modeTag(summary.mode),
    builtinTag(summary.advisor?.mode),
    summary.advisor && summary.advisor.mode !== "builtin" && tag(`Model: ${summary.advisor.model}`),
  );

/**
 * @param {Child} label
 * @param {Child} value
 * @param {Child} [beside]
 */
const stat = (label, value, beside) =>
  h("div", null, h("dt", null, label), h("dd", null, h("strong", null, value), beside && h("small", null, beside)));

/** @param {Summary} summary */
function lastSeal({ lastSeal: seal, contract, sealed }) {
  if (seal?.at) return stat("Last seal", fromNow(seal.at), moment(seal.at));
  if (seal) return stat("Last seal", `Decision ${seal.recordSeq}`);
  if (contract === false) return stat("Last seal", "Never sealed", "It has no contract.");
  return stat("Last seal", sealed ? "None yet" : "–");
}

/**
 * Value, return and last seal.
 * @param {Summary} summary
 * @param {Valued | null | undefined} valued
 */
export function deskFigures(summary, valued) {
  const paper = summary.mode === "paper";
  const returns = valued?.performance;
  const tone = !returns?.returnBps ? "" : returns.returnBps > 0 ? "gain" : "loss";
  return h(
    "dl",
    { class: "stats" },
    stat(paper ? "Paper value" : "Value", money(valued?.valuation.totalUsdg), valued ? "USDG" : "Not stated"),
    stat(
      paper ? "Paper return" : "Return",
      h("span", { class: tone }, change(returns?.returnBps)),
      returns ? `Benchmark ${change(returns.benchmarkReturnBps)}` : "Not stated",
    ),
    lastSeal(summary),
  );
}
