// A verified statement, laid out as a fund's fact sheet, with the operator's claim beside it where that differs.

import { verdictPart } from "../check/report.js";
import { verifier } from "../check/verifier.js";
import { stat, toned } from "../lib/desk.js";
import { fill, h, outsideLink, save } from "../lib/dom.js";
import { amount, change, count, day, moment, money, month, percent, short, signedMoney, usdg } from "../lib/format.js";
import { button, fold, messageOf, note, table } from "../lib/parts.js";
import { lookUp } from "../lib/words.js";
import { chart } from "./chart.js";
import { claimOf, heldMoney, modeOfDesk } from "./facts.js";
import { claimedSeries, statementSeries } from "./series.js";

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { Facts } from "./facts.js" */
/** @typedef {() => { rpc: string[], offeredRpc: string[] }} Sources */

/** The operator prices at the pools and the statement at the feeds, so honest figures are a little apart. */
const roundingBps = 10;

/** From here on, a difference is set off. */
const farBps = 100;

/** How many entries are listed. The CSV has them all. */
const listed = 50;

/**
 * The operator's figures, where they are not the statement's.
 * @param {Facts} facts
 * @param {Statement} statement
 */
function differences(facts, statement) {
  const claim = modeOfDesk(facts) === "paper" ? null : claimOf(facts);
  const [claimedBps, value] = [claim?.performance?.returnBps, Number(statement.valueUsdg)];
  const gaps = {
    returns: typeof claimedBps === "number" ? Math.abs(claimedBps - Number(statement.returnBps)) : 0,
    value: (10_000 * Math.abs(Number(claim?.held.totalUsdg) - value)) / Math.max(value, 1) || 0,
  };
  return {
    claim,
    returns: gaps.returns > roundingBps && change(claimedBps),
    value: gaps.value > roundingBps && usdg(claim?.held.totalUsdg),
    far: Math.max(gaps.returns, gaps.value) > farBps,
  };
}

/**
 * The verdict, which must not seem to vouch for a figure of the operator's.
 * @param {Facts} facts
 * @param {Statement} statement
 */
export function statementVerdict(facts, statement) {
  const { far, returns, value } = differences(facts, statement);
  const figures = [value && `a value of ${value}`, returns && `a return of ${returns}`].filter(Boolean).join(" and ");
  const warning =
    far &&
    h("p", { id: "differs" }, h("strong", null, "That is not what the operator claims, "), `which is ${figures}.`);
  return verdictPart(statement, warning, null, heldMoney(statement) ? undefined : "No real money");
}

/**
 * @param {Statement} statement
 * @param {ReturnType<typeof differences>} differing
 */
function stats(statement, { returns, value, far }) {
  /** @param {string | false} figure */
  const claimLine = (figure) => figure && h("span", { class: far && "claim-line" }, `The operator claims ${figure}`);
  return h(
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
}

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
 * @param {Facts} facts
 * @param {Statement} statement
 * @param {Sources} sources
 */
function download({ summary }, statement, sources) {
  const status = h("p", { class: "note", role: "status" });
  const control = button("Download the statement (CSV)", async () => {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true";
    fill(status, "Reading the gas that each transaction paid…");
    try {
      // A statement does not say where it was published, so the site's RPC is offered here.
      const { rpc, offeredRpc } = sources();
      const offered = summary.rpc ? [...offeredRpc, summary.rpc] : offeredRpc;
      const csv = await (await verifier()).statementCsv(statement, { rpc, offeredRpc: offered });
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
    download(facts, statement, sources),
  ];
}
