// One decision, told in order. Everything but the last part's result is drawn from the bytes that Check it checks.

import { h } from "../../lib/dom.js";
import { amount, change, count, duration, moment, percent, quantity, usdg } from "../../lib/format.js";
import { paperTrade } from "../../lib/formats.js";
import { anyValue, facts, icon, note, table } from "../../lib/parts.js";
import { weightsTable } from "../../lib/weights.js";
import { dateOf, flowWords, lookUp, modeOf, moveWords, outcomeOf, traitsOf } from "../../lib/words.js";
import { answerPart } from "./answer.js";
import { evidenceList } from "./evidence.js";
import { snapshotPart } from "./snapshot.js";

/** @import { Unchecked } from "../../../types.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Decision, StoryPart } from "../record.js" */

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
 * The USDG that a record says came in since the one before, less what went out.
 * @param {Unchecked} record
 */
export const flowOf = ({ performance }) => Number(performance?.depositedUsdg) - Number(performance?.withdrawnUsdg) || 0;

const priceSources = {
  pool_twap_30m: ", at each asset’s average price over 30 minutes",
  pool_twap_30m_or_feed:
    ", at each asset’s average price over 30 minutes, or at its official price where that was far from it",
};

/** @param {Decision} decision */
function worth({ record: { valuation, performance, mode }, folder }) {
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
      "The operator’s figures from just before this decision",
      lookUp(priceSources, valuation.priceSource),
      ". ",
      mode === "paper"
        ? "No money was at stake."
        : [
            "A verdict on this record does not vouch for the return",
            folder && [": ", h("a", { href: folder.link() }, "check that on the agent’s page")],
            ".",
          ],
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

/** @param {Decision} decision */
function motive({ record, folder }) {
  const earlier = (/** @type {number} */ seq) => h("a", { href: folder?.link(seq) }, `decision ${seq}`);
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
      flowOf(record) !== 0 && ` It noted ${flowWords(flowOf(record))} since the last record.`,
      need &&
        ` ${candidate?.symbol ?? "A holding"} was ${count(Math.abs(need.driftBps) / 100)} percentage points ${need.driftBps < 0 ? "below" : "above"} its target weight. Up to ${count(need.thresholdBps / 100)} is left alone.`,
      need?.rule && ` The owner’s rule “${need.rule.id}” applied.`,
      target?.setBy && [" The targets were set in ", earlier(target.setBy.seq), "."],
    ),
    approvalOf &&
      h(
        "p",
        null,
        `${lookUp(answers, approvalOf.answer ?? "approved")} the request in `,
        earlier(approvalOf.decisionSeq),
        approvalOf.answeredAt && ` on ${moment(approvalOf.answeredAt)}`,
        ".",
        typeof approvalOf.movedBps === "number" && ` The quote had moved by ${percent(approvalOf.movedBps)}.`,
      ),
    deferral &&
      h(
        "p",
        null,
        "It had held back in ",
        earlier(deferral.decisionSeq),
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

/** @param {Decision} decision */
const seen = ({ record: { evidence, snapshot }, shown }) =>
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
    gate?.result === "allow" && ruling("tick", "The agent found the move within every limit."),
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
export const awaitsModel = ({ blockers }) =>
  Array.isArray(blockers) && blockers.some((blocker) => blocker?.rule === "advisor_backoff");

/** @param {Unchecked} record */
function ending(record) {
  const { preview, outcome, mode, schemaVersion } = record;
  const move = moveOf(record);
  return [
    h(
      "p",
      null,
      outcome === paperTrade && mode === "paper"
        ? [h("strong", null, "Traded on paper. "), "The trade was simulated at the pool’s quote, and no money moved."]
        : [
            h("strong", null, `${outcomeOf(outcome).name}. `),
            awaitsModel(record) ? "Its model had just failed, so it was not asked again yet." : outcomeOf(outcome).line,
            outcome === paperTrade && modeOf(mode).pretend && " It only watches, so no money moved.",
          ],
    ),
    preview &&
      (!traitsOf(schemaVersion).envelope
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
 * @param {Decision} decision
 * @param {Child} afterwards what is known of the trade itself, which no record can hold
 * @returns {StoryPart[]}
 */
export function storyParts(decision, afterwards) {
  const { record } = decision;
  return [
    ["What it was worth", () => worth(decision)],
    ["Why it looked", () => motive(decision)],
    ["What it saw", () => seen(decision)],
    [
      record.serv?.mode === "builtin" ? "What the built-in advisor said" : "What the model said",
      () => answerPart(decision),
    ],
    ["What the limits allowed", () => limits(record)],
    ["What happened", () => [ending(record), afterwards]],
  ];
}
