// What the chart draws, from the operator's points or from a statement.

import { h } from "../lib/dom.js";

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { Point } from "../../types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Folder } from "../lib/folder.js" */

/** @typedef {"buy" | "sell" | "deposit" | "withdrawal" | "owner"} Mark */

/**
 * The figures at one time. One that is not known is NaN.
 * @typedef {object} Sample
 * @property {number} time
 * @property {{ own: number, benchmark: number }} Return in percent
 * @property {{ own: number, benchmark: number }} Value in USDG
 * @property {boolean} [paper]
 * @property {Partial<Record<Mark, number>>} marks how many of each happened
 * @property {() => Child} [link]
 */

/**
 * @typedef {object} Series
 * @property {Sample[]} samples oldest first
 * @property {Sample[]} [claim] the operator's, to draw beside a statement's
 * @property {string} name
 * @property {string} benchmark its name
 * @property {string} explanation
 */

/** @param {unknown} figure */
const known = (figure) => Number(figure ?? Number.NaN);

/**
 * @param {Folder} folder
 * @param {Point[]} points
 * @returns {Series}
 */
export function claimedSeries(folder, points) {
  const paper = points.filter((point) => point.paper).length;
  const samples = points.map((point) => {
    const seq = point.tradeSeq ?? point.seq;
    return {
      time: Date.parse(point.at),
      Return: { own: known(point.returnBps) / 100, benchmark: known(point.benchmarkReturnBps) / 100 },
      Value: { own: known(point.valueUsdg), benchmark: known(point.benchmarkUsdg) },
      paper: point.paper,
      marks: { buy: point.buys, sell: point.sells },
      link: () => h("a", { href: folder.link(seq) }, `Decision\u00a0${seq}`),
    };
  });
  const mixed = paper > 0 && paper < points.length;
  return {
    samples,
    name: paper === points.length ? "On paper" : "Claimed",
    benchmark: "Benchmark",
    explanation: `The benchmark is the same money held in equal parts of the same assets.${mixed ? " The line breaks between paper trading and real money: their results never join." : ""}`,
  };
}

/**
 * @param {Statement["entries"][number]} entry
 * @returns {Mark | null}
 */
function markOf({ kind, by }) {
  if (kind === "deposit" || kind === "withdrawal") return kind;
  if (by === "owner") return "owner";
  return kind === "buy" || kind === "sell" ? kind : null;
}

/**
 * @param {Statement} statement
 * @param {Sample[] | undefined} claim
 * @returns {Series}
 */
export function statementSeries(statement, claim) {
  /** @type {(time: string | null, bps: unknown, benchmarkBps: unknown, value: unknown) => Sample} */
  const sample = (time, bps, benchmarkBps, value) => ({
    time: Date.parse(time ?? ""),
    Return: { own: known(bps) / 100, benchmark: known(benchmarkBps) / 100 },
    Value: { own: known(value), benchmark: Number.NaN },
    marks: {},
  });
  const entries = statement.entries.map((entry, index) => {
    const mark = markOf(entry);
    const start = index === 0 && statement.benchmarkReturnBps !== null ? 0 : null;
    return { ...sample(entry.time, entry.returnBps, start, entry.deskValueUsdg), marks: mark ? { [mark]: 1 } : {} };
  });
  const closes = [...statement.days, statement].map((at) =>
    sample(at.time, at.returnBps, at.benchmarkReturnBps, at.valueUsdg),
  );
  return {
    samples: [...entries, ...closes].sort((a, b) => a.time - b.time),
    claim,
    name: "From the blockchain",
    benchmark: "SPY",
    explanation:
      "There is a point at each New York close, trade, deposit and withdrawal. Money in and out moves the value, but counts as neither gain nor loss.",
  };
}
