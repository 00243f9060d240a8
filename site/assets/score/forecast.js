// A forecast's own page: what was predicted, and once it is checked, how it came out.

import { Run } from "../check/run.js";
import { parse } from "../conversation/json.js";
import { asDesk } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { instant, moment, percent } from "../lib/format.js";
import { builtInFeeds } from "../lib/formats.js";
import { facts, note, notice } from "../lib/parts.js";
import { assetName, dollars, statusLine, statusTag } from "./words.js";

/** @import { ScoreReport } from "../../verifier/sealbook.js" */
/** @import { Unchecked } from "../../types.js" */
/** @import { Page } from "../check/run.js" */
/** @import { DecisionState } from "../decision.js" */
/** @import { NamedFile } from "../decision/general/files.js" */
/** @import { Folder } from "../lib/folder.js" */

/**
 * The content of the one file with this name.
 * @param {NamedFile[]} files
 * @param {string} name
 */
function only(files, name) {
  const named = files.filter((file) => file.name === name);
  try {
    return named.length === 1 && named[0].text ? parse(named[0].text) : null;
  } catch {
    return null;
  }
}

/**
 * In words, from the files and not from the title, which is free text.
 * @param {Unchecked} record
 * @param {NamedFile[]} files
 */
export function predictionView(record, files) {
  const [question, upBps] = [only(files, "question"), only(files, "forecast")?.upBps];
  const feed = asDesk(question?.feed);
  if (!feed || typeof question.until !== "string")
    return note("Its question is not here, or does not name a feed and a time.");
  const known = builtInFeeds[record.chainId];
  const theirs = /^[a-z][a-z\d.]{0,11}$/i.test(question.symbol ?? "") ? String(question.symbol) : null;
  const asset = assetName({ feed, symbol: known ? (known[feed] ?? null) : theirs });
  const claim = [
    "the price of ",
    asset,
    ` will be higher at ${moment(question.until)} than just after this record’s seal`,
  ];
  const shown = Number.isInteger(upBps) && upBps >= 0 && upBps <= 10_000;
  return [
    shown
      ? h("p", null, "There is a chance of ", h("strong", null, percent(upBps)), " that ", claim, ".")
      : h("p", null, "It gives the chance that ", claim, ". That chance is not shown."),
    known &&
      !known[feed] &&
      notice("warn", "That is not one of this chain’s built-in price feeds, so this forecast does not count."),
  ];
}

/**
 * @param {ScoreReport} report
 * @param {number} seq
 */
function outcome(report, seq) {
  const forecast = report.forecasts.find((each) => each.seq === seq);
  if (!forecast) return note("This forecast has no seal that dates it, so it is not in the score.");
  const { sealedAt, fromAt, fromPrice, toAt, toPrice } = forecast;
  return [
    h("p", null, statusTag(forecast), ` ${statusLine(forecast)}`),
    facts([
      ["Sealed", instant(sealedAt)],
      ["First price", fromAt && `${dollars(fromPrice)}, on ${moment(fromAt)}`],
      ["Last price", toAt && `${dollars(toPrice)}, on ${moment(toAt)}`],
    ]),
    h("h3", null, "The agent’s whole score"),
  ];
}

/**
 * Whether a forecast counts depends on the others, so once its seal is checked, all are scored.
 * @param {Page<DecisionState>} page
 * @param {Folder} folder
 * @param {number} seq
 */
export function outcomePanel(page, folder, seq) {
  const run = new Run(page, "score", {
    job: (sealbook, watch) =>
      sealbook.score(folder.url(), { ...watch, desk: folder.desk, offeredRpc: folder.offeredRpc }),
    steps: false,
    describe: (report) => ({
      above: report.verdict === "verified" && outcome(report, seq),
      plainName: report.verdict === "verified" ? "From the blockchain’s prices" : undefined,
      onward: h("a", { href: `${folder.link()}#score` }, "See every forecast"),
    }),
  });
  const waiting = note("Press Check it to find out.");
  page.store.watch(["check"], ({ check }) => {
    waiting.hidden = check?.report?.verdict === "verified";
    if (waiting.hidden) run.start();
    else run.settle();
  });
  return [waiting, run.element];
}
