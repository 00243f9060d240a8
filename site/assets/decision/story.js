// One decision, told in order. Everything but the last part's result is drawn from the bytes that Check it checks.

import { decisionLink } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { amount, change, count, duration, moment, percent, quantity, usdg } from "../lib/format.js";
import { anyValue, facts, guarded, icon, note, table } from "../lib/parts.js";
import { weightsTable } from "../lib/weights.js";
import { lookUp, modeOf, moveWords, outcomeOf } from "../lib/words.js";
import { answerPart } from "./answer.js";
import { evidenceList } from "./evidence.js";
import { snapshotPart } from "./snapshot.js";

/** @import { Shown, Unchecked } from "../../types.js" */
/** @import { Child } from "../lib/dom.js" */

/** @param {Unchecked} record */
export const dateOf = (record) => (record.schemaVersion === 0 ? record.createdAt : record.decidedAt);

/**
 * The move that a record proposes, at its final size.
 * @param {Unchecked} record
 */
export const moveOf = ({ candidate, preview }) => ({
  side: candidate?.side,
  symbol: candidate?.symbol,
  amountIn: preview?.amountIn ?? candidate?.amountIn ?? candidate?.usdgIn,
  unit: candidate?.amountInUnit ?? (candidate?.side === "buy" ? "USDG" : candidate?.symbol),
});

/**
 * What a move gets in return.
 * @param {{ side?: unknown, symbol?: unknown }} move
 */
export const unitOut = ({ side, symbol }) => (side === "buy" ? symbol : side === "sweep" ? "vault shares" : "USDG");

/**
 * The one sentence that best says why.
 * @param {Unchecked} record
 * @returns {unknown}
 */
export function reasonOf({ outcome, serv, target, blockers, gate, candidate }) {
  const stopped = blockers?.[0]?.text ?? gate?.reasons?.[0]?.text ?? gate?.reasons?.[0];
  const said = serv?.decision?.headline ?? serv?.decision?.reasons?.[0]?.text;
  return (
    stopped ||
    serv?.error ||
    said ||
    (outcome === "TARGET_SET" && target?.why) ||
    candidate?.why ||
    outcomeOf(outcome).line
  );
}

/**
 * @param {Unchecked} record
 * @param {unknown} seq
 */
const earlier = (record, seq) =>
  h("a", { href: decisionLink(String(record.desk).toLowerCase(), Number(seq)) }, `decision ${seq}`);

/** @param {Unchecked} record */
function worth({ valuation, performance, mode }) {
  if (!valuation) return h("p", null, "This record states no value.");
  return [
    h(
      "p",
      null,
      h("strong", { class: "amount" }, usdg(valuation.totalUsdg)),
      mode === "paper" && " on paper",
      performance &&
        h(
          "span",
          { class: "muted" },
          ` · return ${change(performance.returnBps)}, benchmark ${change(performance.benchmarkReturnBps)}`,
        ),
    ),
    note(
      "The operator’s figures",
      valuation.priceSource === "pool_twap_30m" && ", at each asset’s average price over 30 minutes",
      ".",
    ),
    weightsTable(valuation),
  ];
}

const triggers = {
  tick: "It was a routine look.",
  schedule: "It was a routine look.",
  manual: "Its owner asked it to look.",
  owner: "Its owner had just acted.",
};
const endings = {
  gap_moved: "the price had since moved",
  market_reopened: "the market had since opened",
  other_side: "the move was now the other way",
  time_passed: "enough time had passed",
};
const answers = { approved: "The owner approved", rejected: "The owner rejected", expired: "Nobody answered" };

/** @param {Unchecked} record */
function motive(record) {
  const { wake, need, candidate, deferral, approvalOf, target } = record;
  const trigger = wake?.trigger ?? record.trigger;
  const pause = wake?.pausedSince && (Date.parse(dateOf(record)) - Date.parse(wake.pausedSince)) / 1000;
  return [
    h(
      "p",
      null,
      lookUp(triggers, trigger) ?? ["It was woken by “", trigger, "”."],
      pause
        ? ` Before it, the agent had not been running for ${duration(pause)}, since ${moment(wake.pausedSince)}.`
        : null,
      need &&
        ` ${candidate?.symbol ?? "A holding"} was ${count(Math.abs(need.driftBps) / 100)} percentage points ${need.driftBps < 0 ? "below" : "above"} its target weight. Up to ${count(need.thresholdBps / 100)} is left alone.`,
      need?.rule && ` The owner’s rule “${need.rule.id}” applied.`,
      target?.setBy && [" The targets were set in ", earlier(record, target.setBy.seq), "."],
    ),
    approvalOf &&
      h(
        "p",
        null,
        `${lookUp(answers, approvalOf.answer ?? "approved")} the request in `,
        earlier(record, approvalOf.decisionSeq),
        approvalOf.answeredAt && ` on ${moment(approvalOf.answeredAt)}`,
        ".",
        typeof approvalOf.movedBps === "number" && ` The quote had moved by ${percent(approvalOf.movedBps)}.`,
      ),
    deferral &&
      h(
        "p",
        null,
        "It had held back in ",
        earlier(record, deferral.decisionSeq),
        deferral.stillStanding
          ? ", and that still stood."
          : `, but ${lookUp(endings, deferral.endedBecause) ?? `that had ended${deferral.endedBecause ? ` (${deferral.endedBecause})` : ""}`}.`,
      ),
    candidate
      ? [
          h(
            "p",
            null,
            "The move to consider: ",
            h("strong", null, moveWords(moveOf({ candidate }), 0)),
            ".",
            need?.limitedByPerActionLimit && " Its size was held to the limit for one trade.",
          ),
          candidate.why && note(candidate.why),
        ]
      : !approvalOf &&
        h("p", null, target?.named ? "It asked its advisor for target weights." : "There was no move to consider."),
  ];
}

/**
 * @param {Unchecked} record
 * @param {Shown} shown
 */
const seen = ({ evidence, snapshot }, shown) =>
  evidence?.length > 0 || snapshot
    ? [evidence?.length > 0 && evidenceList(evidence), snapshot && snapshotPart(snapshot.sha256, shown.snapshot)]
    : h("p", null, "This record lists no evidence.");

/**
 * @param {"tick" | "stop"} mark
 * @param {Child} text
 */
const ruling = (mark, text) => h("li", { class: mark }, icon(mark), h("span", null, text));

const asks = {
  ask_first: "This agent must ask its owner before every trade.",
  large_action: "A move of this size needs the owner’s approval.",
};

/** @param {Unchecked} record */
function limits({ candidate, blockers, gate, target, override, ask, outcome }) {
  const setsTarget = outcome === "TARGET_SET" && target;
  const stops = [...(blockers ?? []), ...(gate?.reasons ?? []), ...(setsTarget ? target.cuts : [])];
  const rulings = [
    gate?.result === "allow" && ruling("tick", "The move was within every limit."),
    gate?.result === "deny" && gate.reasons.length === 0 && ruling("stop", "The move was refused."),
    setsTarget && target.cuts.length === 0 && ruling("tick", "The risk limits cut nothing from the targets."),
    ...stops.map((stop) => ruling("stop", stop.text ?? stop)),
    ask && ruling("stop", lookUp(asks, ask)),
  ].filter(Boolean);
  return [
    rulings.length > 0
      ? h("ul", { class: "rulings" }, rulings)
      : h("p", null, candidate ? "This record holds no ruling by the limits." : "There was no move for them to judge."),
    gate?.countedUsdg && facts([["Its size, as the limits count it", usdg(gate.countedUsdg)]]),
    setsTarget &&
      table(
        "The targets after the risk limits",
        ["Asset", "Target allowed"],
        target.allowed.map((/** @type {Unchecked} */ allowed) => [allowed.symbol, percent(allowed.weightBps)]),
      ),
    override && h("p", null, "Overruled by ", h("strong", null, override.by), ": ", override.reason),
  ];
}

/** @param {Unchecked} record */
function ending(record) {
  const { preview, outcome, mode, schemaVersion } = record;
  const move = moveOf(record);
  return [
    h(
      "p",
      null,
      h("strong", null, `${outcomeOf(outcome).name}. `),
      outcomeOf(outcome).line,
      modeOf(mode).pretend && ` ${modeOf(mode).line}`,
    ),
    preview &&
      (schemaVersion === 0
        ? anyValue(preview)
        : facts([
            ["To give", amount(preview.amountIn, move.unit)],
            ["Expected in return", amount(preview.expectedOut, unitOut(move))],
            ["The least it would accept", `${quantity(preview.minOut)}\u00a0${unitOut(move)}`],
            ["Good until", typeof preview.deadline === "number" && moment(preview.deadline * 1000)],
          ])),
  ];
}

/**
 * @param {Unchecked} record
 * @param {Shown} shown
 * @param {Child} afterwards what is known of the trade itself, which no record can hold
 */
export function story(record, shown, afterwards) {
  /** @type {[string, () => Child, Child?][]} */
  const parts = [
    ["What it was worth", () => worth(record)],
    ["Why it looked", () => motive(record)],
    ["What it saw", () => seen(record, shown)],
    [
      record.serv?.mode === "builtin" ? "What the built-in advisor said" : "What the model said",
      () => answerPart(record),
    ],
    ["What the limits allowed", () => limits(record)],
    ["What happened", () => ending(record), afterwards],
  ];
  return h(
    "div",
    { class: "story" },
    parts.map(([title, draw, more]) => h("section", { class: "stack" }, h("h2", null, title), guarded(draw), more)),
  );
}
