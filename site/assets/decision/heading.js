// What a decision came to and why, in the few lines that a reader sees first.

import { h } from "../lib/dom.js";
import { amount, moment, usdg } from "../lib/format.js";
import { builtinTag, modeTag } from "../lib/parts.js";
import { titleOf } from "../lib/words.js";
import { dateOf, moveOf, reasonOf } from "./story.js";

/** @import { Report } from "../../verifier/sealbook.js" */
/** @import { Unchecked } from "../../types.js" */
/** @import { Child } from "../lib/dom.js" */

/**
 * The record's own trade or vault move, as the chain's event gives it.
 * @param {Report | null} report
 */
export const tradeIn = (report) => (report?.verdict === "verified" && report.trade === "matched" ? report.seal : null);

/**
 * @param {Unchecked} record
 * @param {Report | null} report
 */
export function decisionTitle(record, report) {
  const move = moveOf(record);
  const trade = tradeIn(report);
  if (trade?.event === "Bought") return `Bought ${amount(trade.amountOut, move.symbol)} for ${usdg(trade.amountIn)}`;
  if (trade?.event === "Sold") return `Sold ${amount(trade.amountIn, move.symbol)} for ${usdg(trade.amountOut)}`;
  return titleOf({ ...move, outcome: record.outcome, mode: record.mode, traded: Boolean(trade) });
}

/**
 * @param {Unchecked} record
 * @param {Child} [standing] whether it is sealed or checked
 */
export function decisionLead(record, standing) {
  const reason = reasonOf(record);
  return [
    typeof reason === "string" && reason && h("p", { class: "lead" }, reason),
    h(
      "p",
      { class: "tags" },
      h("span", { class: "note dateline" }, `Decision ${record.seq} · ${moment(dateOf(record))}`),
      modeTag(record.mode),
      builtinTag(record.serv?.mode),
      standing,
    ),
  ];
}
