// A verified statement, laid out as a fund's fact sheet, with the operator's claim beside it where that differs.

import { verifier } from "../check/verifier.js";
import { stat, toned } from "../lib/desk.js";
import { fill, h, outsideLink, save } from "../lib/dom.js";
import { amount, change, count, day, moment, money, month, percent, short, signedMoney, usdg } from "../lib/format.js";
import { button, fold, messageOf, note, table } from "../lib/parts.js";
import { lookUp } from "../lib/words.js";
import { chart } from "./chart.js";
import { claimOf, modeOfDesk } from "./facts.js";
import { claimedSeries, statementSeries } from "./series.js";

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { Facts } from "./facts.js" */
/** @typedef {() => { rpc: string[], offeredRpc: string[] }} Sources */

/** The operator prices at the pools and the statement at the feeds, so honest figures are a little apart. */
const roundingBps = 10;

/** How many entries are listed. The CSV has them all. */
const listed = 50;

/**
 * The operator's figures, where they are not the statement's.
 * @param {Facts} facts
 * @param {Statement} statement
 */
function differences(facts, statement) {
  const claim = modeOfDesk(facts) === "paper" ? null : claimOf(facts);
  const claimedBps = claim?.performance?.returnBps;
  const gap = Math.abs(Number(claim?.held.totalUsdg) - Number(statement.valueUsdg));
  return {
    returns:
      typeof claimedBps === "number" &&
      Math.abs(claimedBps - Number(statement.returnBps)) > roundingBps &&
      change(claimedBps),
    value: gap > Math.max(0.01, (Number(statement.valueUsdg) * roundingBps) / 10_000) && usdg(claim?.held.totalUsdg),
    claim,
  };
}

/** @param {string | false} figure */
const claimLine = (figure) => figure && h("span", { class: "claim-line" }, `The operator claims ${figure}`);

/**
 * @param {Statement} statement
 * @param {ReturnType<typeof differences>} differing
 */
const stats = (statement, { returns, value }) =>
  h(
    "dl",
    { class: "stats checked" },
    stat(
      `Return since ${day(statement.since)}`,
      toned(statement.returnBps),
      statement.benchmarkReturnBps !== null && `SPY ${change(statement.benchmarkReturnBps)}`,
      claimLine(returns),
    ),
    stat("Gain", signedMoney(statement.gainUsdg), `USDG, on an average of ${money(statement.averageValueUsdg)}`),
    stat("Value", money(statement.valueUsdg), "USDG", claimLine(value)),
    stat("Worst fall", percent(statement.maxDrawdownBps), "from an earlier high"),
    stat("Money in", money(statement.depositedUsdg), "USDG"),
    stat("Money out", money(statement.withdrawnUsdg), "USDG"),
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
  const columns = ["Month", "Return", ...(benchmarked ? ["SPY"] : []), "Value at its end"];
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
function download(statement, sources) {
  const status = h("p", { class: "note", role: "status" });
  const control = button("Download the statement (CSV)", async () => {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true";
    fill(status, "Reading the gas that each transaction paid…");
    try {
      const csv = await (await verifier()).statementCsv(statement, sources());
      save(`sealbook-${statement.desk?.slice(0, 10)}-statement.csv`, "text/csv", [csv]);
      fill(status);
    } catch (error) {
      fill(status, `No file was saved. ${messageOf(error)}`);
    }
    control.ariaDisabled = null;
  });
  return [h("div", { class: "buttons" }, control), status];
}

/**
 * @param {Facts} facts
 * @param {Statement} statement
 * @param {Sources} sources
 */
export function factSheet(facts, statement, sources) {
  const { folder } = facts;
  const differing = differences(facts, statement);
  const differs = (differing.returns || differing.value) && differing.claim;
  const real = facts.points.filter((point) => !point.paper);
  return [
    stats(statement, differing),
    h(
      "p",
      { class: "note", id: "whose-figures" },
      h("strong", null, "Worked out from the blockchain in your browser, "),
      `as of ${moment(statement.time)}.`,
      statement.pricesAt && ` The oldest price used is of ${moment(statement.pricesAt)}.`,
      differs && [
        " The operator’s claim is that of ",
        h("a", { href: folder.link(differs.seq) }, `decision ${differs.seq}`),
        `, ${moment(differs.at)}, at its own prices.`,
      ],
    ),
    chart(statementSeries(statement, differs ? claimedSeries(folder, real).samples : undefined)),
    months(statement),
    fold("Deposits, withdrawals and trades", () => entries(statement)),
    download(statement, sources),
  ];
}
