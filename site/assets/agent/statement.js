// A verified statement, laid out as a fund's fact sheet.

import { verifier } from "../check/verifier.js";
import { stat, toned } from "../lib/desk.js";
import { fill, h, outsideLink, save } from "../lib/dom.js";
import { amount, change, count, day, moment, money, month, percent, short, signedMoney } from "../lib/format.js";
import { button, facts, fold, messageOf, note, table } from "../lib/parts.js";
import { lookUp } from "../lib/words.js";
import { chart } from "./chart.js";
import { heldMoney } from "./facts.js";
import { statementSeries } from "./series.js";

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { RPCChoice } from "../check/rpc.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Sample } from "./series.js" */
/** @typedef {{ rpc: RPCChoice, offeredRpc: string[] }} Sources */

/**
 * What stands in a statement's verdict.
 * @param {Statement} statement
 */
export const statementWords = (statement) => ({
  limit: "That this is the operator’s only Desk. One can run many, and show only those that win.",
  plainName: statement.verdict === "verified" && !heldMoney(statement) ? "No real money" : undefined,
});

/** How many entries are listed. The CSV has them all. */
const listed = 50;

/** @param {Statement} statement */
function stats(statement) {
  return h(
    "dl",
    { class: "stats checked" },
    stat(
      `Return since ${day(statement.since)}`,
      toned(statement.returnBps),
      statement.benchmarkReturnBps !== null &&
        `SPY, a fund of large US stocks: ${change(statement.benchmarkReturnBps)}`,
    ),
    stat("Gain", signedMoney(statement.gainUsdg), `USDG, on an average of ${money(statement.averageValueUsdg)}`),
    stat("Value", money(statement.valueUsdg), "USDG"),
    stat("Worst fall", percent(statement.maxDrawdownBps), "from an earlier high"),
    stat("Money in", money(statement.depositedUsdg), "USDG"),
    stat("Money out", money(statement.withdrawnUsdg), "USDG"),
  );
}

/** @param {Statement} statement */
const bothReturns = ({ ownReturnBps, followerReturnBps, follower }) =>
  h(
    "div",
    { class: "returns" },
    facts([
      ["The Desk’s own return", change(ownReturnBps)],
      ["A follower’s return", change(followerReturnBps)],
    ]),
    note(follower),
  );

/** @param {Statement} statement */
function months({ months, benchmarkReturnBps }) {
  const benchmarked = benchmarkReturnBps !== null;
  const rows = months.map((one) => [
    month(one.month),
    toned(one.returnBps),
    ...(benchmarked ? [change(one.benchmarkReturnBps)] : []),
    money(one.valueUsdg),
  ]);
  const columns = ["Month", "Return", ...(benchmarked ? ["SPY"] : []), "Last value"];
  return rows.length > 0 && table("The return in each month", columns, rows.reverse());
}

const kinds = {
  deposit: "Deposit",
  withdrawal: "Withdrawal",
  buy: "Bought",
  sell: "Sold",
  sweep: "Into the vault",
  redeem: "Out of the vault",
  loss: "Left with no withdrawal",
  dust: "Small transfers",
};

/** @param {Statement} statement */
function entries({ entries, explorer }) {
  const rows = entries.slice(-listed).map(({ kind, time, by, sent, received, valueUsdg, txHash }) => {
    const moved = kind === "buy" || kind === "redeem" ? received : (sent ?? received);
    const byOwner = by === "owner" && kind !== "deposit" && kind !== "withdrawal";
    const transaction =
      txHash && outsideLink(explorer && `${explorer}/tx/${txHash}`, h("code", { title: txHash }, short(txHash)));
    return [
      [
        lookUp(kinds, kind) ?? kind,
        moved && ` ${amount(moved.amount, moved.symbol)}`,
        byOwner && ", by the owner",
        h("small", null, moment(time), " ", transaction),
      ],
      money(valueUsdg),
    ];
  });
  return [
    table("Deposits, withdrawals and trades, newest first", ["What happened", "USDG"], rows.reverse()),
    entries.length > listed &&
      note(`These are the newest ${listed} of ${count(entries.length)}. The CSV has them all.`),
  ];
}

/**
 * @param {Statement} statement
 * @param {Sources} sources
 */
function download(statement, { rpc, offeredRpc }) {
  const status = h("p", { class: "note", role: "status" });
  /** @param {"koinly" | "cointracker"} [tool] */
  async function saveFor(tool) {
    if (status.ariaBusy === "true") return;
    status.ariaBusy = "true";
    fill(status, "Reading the gas that each transaction paid…");
    try {
      const csv = await (await verifier()).statementCsv(statement, { rpc: rpc.chosen, offeredRpc, for: tool });
      save(`sealbook-${statement.desk?.slice(0, 10)}-${tool ?? "statement"}.csv`, "text/csv", [csv]);
      fill(status);
    } catch (error) {
      fill(status, `No file was saved. ${messageOf(error)}`);
    }
    status.ariaBusy = "false";
  }
  const buttons = [
    button("Download the statement (CSV)", () => saveFor()),
    button("For Koinly", () => saveFor("koinly"), "small"),
    button("For CoinTracker", () => saveFor("cointracker"), "small"),
  ];
  return [h("div", { class: "buttons" }, buttons), status];
}

/**
 * Nothing for a Desk that never held money.
 * @param {Statement} statement
 * @param {Sources} sources
 * @param {{ part: Child, samples?: Sample[] } | null} [claim] the operator's, to stand beside it
 */
export const factSheet = (statement, sources, claim) =>
  heldMoney(statement) && [
    stats(statement),
    h(
      "p",
      { class: "note", id: "whose-figures" },
      h("strong", null, "Worked out from the blockchain in your browser, "),
      `as of ${moment(statement.time)}.`,
      statement.pricesAt && ` The oldest price used is of ${moment(statement.pricesAt)}.`,
    ),
    bothReturns(statement),
    claim?.part,
    chart(statementSeries(statement, claim?.samples)),
    months(statement),
    fold("Deposits, withdrawals and trades", () => entries(statement)),
    download(statement, sources),
  ];
