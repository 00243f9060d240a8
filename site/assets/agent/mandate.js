// The owner's instructions in words, and each version of them.

import { asObject } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { figures } from "../lib/figures.js";
import { day, percent } from "../lib/format.js";
import { paths } from "../lib/formats.js";
import { anyValue, fold, guarded, note } from "../lib/parts.js";
import { modeOf } from "../lib/words.js";

/** @import { MandateEntry, Unchecked } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */

const limitLabels = {
  toleranceBps: "Distance from a target that is left alone",
  maxWeightBps: "Largest weight of one asset",
  minCashBps: "Least cash",
  lossStopBps: "Loss at which trading stops",
  maxCostBps: "Highest cost of a trade",
  maxGapBps: "Widest gap from the reference price",
  maxSpotDriftBps: "Widest gap from the 30-minute average",
  slippageBps: "How much worse than quoted a trade may be",
  minTradeUsdg: "Smallest trade",
  largeActionUsdg: "Size from which the owner is asked",
  minSweepUsdg: "Smallest move into the vault",
  repeatMinutes: "Time between two like trades",
  approvalMinutes: "Time that a request waits for the owner",
  dailyTurnoverBps: "Most of the whole traded in a day",
  maxImpactBps: "Furthest that a trade may push a price",
  questionMinutes: "Least time between questions",
};

const list = new Intl.ListFormat("en-GB");

/** @param {Unchecked} mandate */
function strategy({ strategy, assets, limits }) {
  const names = (/** @type {(asset: Unchecked) => string} */ name) => list.format(assets.map(name));
  if (strategy === "thesis") {
    return `The advisor turns this thesis into target weights among ${names((asset) => `${asset.symbol}`)}. No asset may pass ${percent(limits.maxWeightBps)}, and at least ${percent(limits.minCashBps)} stays in cash.`;
  }
  return `Hold ${names((asset) => `${percent(asset.targetBps)} ${asset.symbol}`)}, and the rest in cash. When a weight strays by more than ${percent(limits.toleranceBps)}, trade back toward its target. The advisor only says when.`;
}

/**
 * @param {Folder} folder
 * @param {MandateEntry} entry
 * @param {Uint8Array | null} bytes
 */
function inWords(folder, { fingerprint }, bytes) {
  const mandate = asObject(bytes);
  if (!mandate) return note("The records name a mandate that this site does not have: ", h("code", null, fingerprint));
  const file = note(
    h("a", { href: folder.url(paths.mandate(fingerprint.toLowerCase())).href }, "The mandate’s own file"),
  );
  const ours = ["rebalance", "thesis"].includes(mandate.strategy) && Array.isArray(mandate.assets) && mandate.limits;
  if (!ours) return [anyValue(mandate), file];
  return guarded(() => [
    mandate.thesis && h("blockquote", null, h("p", { class: "said" }, mandate.thesis)),
    h("p", null, strategy(mandate)),
    h(
      "p",
      null,
      modeOf(mandate.mode).line,
      ` Trading stops at a loss of ${percent(mandate.limits.lossStopBps)}.`,
      mandate.vault && " Idle cash goes into a savings vault.",
    ),
    fold("All its limits", [figures(mandate.limits, limitLabels), file]),
  ]);
}

/** @param {Pick<import("./facts.js").AgentState, "folder" | "summary" | "mandate">} state */
export function mandatePart({ folder, summary, mandate }) {
  const [current, ...earlier] = [...(summary.mandates ?? [])].reverse();
  if (!current) return null;
  const since = (/** @type {MandateEntry} */ entry) => [
    `in force from ${day(entry.since)} (`,
    h("a", { href: folder.link(entry.fromSeq) }, `record ${entry.fromSeq}`),
    ").",
  ];
  return [
    h("h2", null, "Its mandate"),
    note(
      `The owner’s instructions as this site gives them: version ${current.version}, `,
      since(current),
      earlier.length === 0 && " It lists no other version.",
    ),
    inWords(folder, current, mandate),
    earlier.map((entry) =>
      fold(`Earlier: version ${entry.version}, ${day(entry.since)}`, async () => [
        note("This was ", since(entry)),
        inWords(folder, entry, await folder.mandate(entry.fingerprint)),
      ]),
    ),
  ];
}
