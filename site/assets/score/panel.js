// Check the score: all of an agent's sealed forecasts, judged in the reader's browser. No figure shows before that.

import { rpcsPart, scopePart, stepItem } from "../check/report.js";
import { Run } from "../check/run.js";
import { h } from "../lib/dom.js";
import { count, moment, plural } from "../lib/format.js";
import { button, fold, note, table } from "../lib/parts.js";
import { calibration } from "./calibration.js";
import { assetName, chance, dollars, statusLine, statusTag } from "./words.js";

/** @import { Forecast, ScoreReport } from "../../verifier/sealbook.js" */
/** @import { AgentPage, AgentState } from "../agent/facts.js" */
/** @import { Folder } from "../lib/folder.js" */

/** How many forecasts are listed at first, and how many more at each press. */
const [atFirst, atOnce] = [5, 100];

/** @param {number} bps */
const brier = (bps) => (bps / 10_000).toFixed(3);

/** @param {ScoreReport} report a verified one */
function figures(report) {
  const [right, wrong, hidden, even, rose] = [report.right, report.wrong, report.hidden, report.even, report.rose].map(
    Number,
  );
  const scored = right + wrong + hidden + even;
  if (report.brierBps === null) return null;
  /** @type {(name: string, n: number, aside: string | false) => HTMLElement} */
  const stat = (name, n, aside) =>
    h("div", null, h("dt", null, name), h("dd", null, h("strong", null, count(n)), aside && h("small", null, aside)));
  return [
    h(
      "dl",
      { class: "stats" },
      stat("Hits", right, `of ${count(scored)} scored`),
      stat("Misses", wrong + hidden, hidden > 0 && `${count(hidden)} of them hidden`),
    ),
    table(
      "The score, beside two that need no skill",
      ["Forecaster", "Hits", "Brier score"],
      [
        ["This agent", count(right), brier(report.brierBps)],
        ["Always one half", "–", brier(2500)],
        ["Always “up”", count(rose), brier((10_000 * (scored - rose)) / scored)],
      ],
    ),
    note(
      "The Brier score says how far the chances that were given lay from what happened. Lower is better, and 0 is perfect.",
    ),
    calibration(report.forecasts, hidden),
  ];
}

/** @type {(folder: Folder, forecast: Forecast) => HTMLElement} */
function item(folder, forecast) {
  const { seq, until, fromPrice, toPrice, status } = forecast;
  const asked = until
    ? [assetName(forecast), ` higher by ${moment(until)}, with ${chance(forecast)}`]
    : `Record ${seq}`;
  return h(
    "li",
    null,
    h("a", { href: folder.link(seq) }, asked),
    h(
      "p",
      { class: "note" },
      statusTag(forecast),
      fromPrice && ` From ${dollars(fromPrice)}${toPrice ? ` to ${dollars(toPrice)}` : ""}.`,
      status === "void" && ` ${statusLine(forecast)}`,
    ),
  );
}

/** @type {(folder: Folder, forecasts: Forecast[]) => HTMLElement | false} */
function list(folder, forecasts) {
  const waiting = forecasts.toReversed();
  const items = h("ol", { class: "forecasts" });
  const more = button("", () => show(atOnce), "small");
  function show(/** @type {number} */ n) {
    items.append(...waiting.splice(0, n).map((forecast) => item(folder, forecast)));
    more.textContent = `Show ${plural(Math.min(waiting.length, atOnce), "earlier forecast")}`;
    if (waiting.length === 0) more.remove();
  }
  const all = h("div", { class: "stack tight" }, h("h3", null, "Every forecast, newest first"), items, more);
  show(atFirst);
  return forecasts.length > 0 && all;
}

/**
 * @param {ScoreReport} report
 * @param {Pick<AgentState, "folder">} state
 */
const describe = (report, { folder }) => ({
  plainName: report.verdict === "verified" && report.brierBps === null ? "Nothing to score yet" : undefined,
  below: [
    report.verdict === "verified" && [figures(report), list(folder, report.forecasts)],
    report.time && note(`The prices are those up to ${moment(report.time)}.`),
    rpcsPart(report),
    fold("The steps of the check", h("ol", { class: "steps" }, report.checks.map(stepItem))),
    fold("What this proves, and what it does not", scopePart(report)),
  ],
});

/** @param {AgentPage} page */
export function scorePanel(page) {
  const { folder } = page.store.state;
  const run = new Run(page, "score", {
    job: (sealbook, watch) =>
      sealbook.score(folder.url(), { ...watch, desk: folder.desk, offeredRpc: folder.offeredRpc }),
    describe,
    steps: false,
    uses: ["folder"],
  });
  return h(
    "section",
    { id: "score", class: "card panel stack" },
    h("h2", null, "Were its forecasts right?"),
    h(
      "p",
      { class: "intro" },
      "Your browser can find every forecast that this agent has sealed, and compare each with the prices on the blockchain.",
    ),
    button("Check the score", run.start, "primary"),
    run.element,
    page.rpc.chooser("score-rpc"),
  );
}
