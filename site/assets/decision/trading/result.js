// What became of a trade. A record is written before its trade is sent, so this is never part of it.

import { h, outsideLink } from "../../lib/dom.js";
import { amount, count, short } from "../../lib/format.js";
import { anyValue, facts, note, tag } from "../../lib/parts.js";
import { lookUp } from "../../lib/words.js";
import { moveOf, unitOut } from "./story.js";

/** @import { Report } from "../../../verifier/sealbook.js" */
/** @import { Unchecked } from "../../../types.js" */

/**
 * The record's own trade or vault move, as the chain's event gives it.
 * @param {Report | null} report
 */
export const tradeIn = (report) => (report?.verdict === "verified" && report.trade === "matched" ? report.seal : null);

const statuses = {
  pending: "Sent, and not yet confirmed",
  landed: "Carried out",
  reverted: "Refused by the blockchain: nothing was traded",
  dead: "Never reached the blockchain: nothing was traded",
};

/**
 * @param {Unchecked} record
 * @param {Unchecked} result
 */
function operatorsAccount(record, result) {
  const status = lookUp(statuses, result.status);
  if (!status) return anyValue(result);
  const move = moveOf(record);
  return facts([
    ["Status", status],
    ["Reason", result.reason],
    ["Gave", result.amountIn && amount(result.amountIn, move.unit)],
    ["Received", result.amountOut && amount(result.amountOut, unitOut(move))],
    ["Transaction", result.txHash && h("code", { title: result.txHash }, short(result.txHash))],
  ]);
}

/**
 * The chain's own account once the check has found one, and until then the operator's.
 * @param {Unchecked} record
 * @param {Unchecked} result
 * @param {Report | null} report
 */
export function resultPart(record, result, report) {
  const trade = tradeIn(report);
  if (trade) {
    const move = moveOf(record);
    const known = report?.code === "recognised";
    return h(
      "div",
      { class: `aside stack tight ${known ? "checked" : ""}` },
      h(
        "h3",
        null,
        "The trade",
        known ? tag("From the blockchain", "good") : tag("An unknown contract’s word", "warn"),
      ),
      facts([
        [
          "Gave",
          amount(
            trade.amountIn,
            trade.event === "Redeemed" ? "vault shares" : trade.event === "Sold" ? move.symbol : "USDG",
          ),
        ],
        ["Received", amount(trade.amountOut, unitOut(move))],
        // The event has the token's address. Its name is the record's.
        trade.token
          ? [`The token that the record calls ${move.symbol}`, h("code", { title: trade.token }, short(trade.token))]
          : null,
        ["Transaction", outsideLink(trade.url, h("code", { title: trade.txHash }, short(trade.txHash)))],
        ["Block", count(trade.blockNumber)],
      ]),
    );
  }
  if (result === null || result === undefined) return null;
  return h(
    "div",
    { class: "aside stack tight" },
    h("h3", null, "The result", tag("Not hashed", "warn")),
    note("The operator added this afterwards. No fingerprint covers it, so it is only the operator’s word."),
    operatorsAccount(record, result),
  );
}
