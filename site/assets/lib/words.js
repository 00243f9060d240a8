// Plain words for the codes in a record.

import { amount, capital, spaced, usdg } from "./format.js";
import { actedPrefix, traits } from "./formats.js";

/** @import { Row, Unchecked } from "../../types.js" */
/** @import { Icon } from "./parts.js" */

/**
 * Looks a code up without finding `constructor` and the like.
 * @template T
 * @param {Record<string, T>} words
 * @param {unknown} code
 * @returns {T | undefined}
 */
export const lookUp = (words, code) =>
  typeof code === "string" && Object.hasOwn(words, code) ? words[code] : undefined;

/** @type {Record<string, { name: string, line: string, pretend?: boolean }>} */
const modes = {
  paper: { name: "Paper trading", line: "Trades are simulated at real prices. No money moves.", pretend: true },
  shadow: { name: "Watching only", line: "It says what it would do, and does not trade.", pretend: true },
  ask_first: { name: "Asks before trading", line: "It trades only when its owner approves." },
  on_its_own: { name: "Trades on its own", line: "It trades by itself, within the limits that its owner set." },
};

/** @param {unknown} mode */
export const modeOf = (mode) => lookUp(modes, mode) ?? { name: `Mode: ${mode}`, line: "", pretend: false };

/** The states in which a Desk does not trade. */
const states = {
  paused: { name: "Paused", line: "Its Desk is paused, so the agent cannot trade." },
  no_operator: { name: "No operator", line: "Its Desk has no operator, so no agent can trade or seal with it." },
  seal_only: { name: "Seals only", line: "Its Desk seals records, and does not trade." },
  closed: { name: "Closed", line: "Its Desk has been emptied, and no longer trades." },
};

/** @param {unknown} state */
export const stateOf = (state) => lookUp(states, state);

/** @type {Record<string, { name: string, icon: Icon, line: string }>} */
const outcomes = {
  ACTED: { name: "Acted", icon: "swap", line: "It decided to go ahead." },
  ACTED_IN_PART: { name: "Acted in part", icon: "swap", line: "It decided to go ahead with a part of the move." },
  ACTED_BY_OVERRIDE: { name: "Acted by override", icon: "swap", line: "It went ahead because a person overruled it." },
  WOULD_HAVE_ACTED: { name: "Would have acted", icon: "swap", line: "It would have gone ahead." },
  TARGET_SET: {
    name: "Set new targets",
    icon: "target",
    line: "Each move toward them is a decision of its own.",
  },
  ASKED: { name: "Asked the owner", icon: "question", line: "It asked its owner for approval, and did not trade." },
  WAITED: { name: "Waited", icon: "clock", line: "It chose to wait. Nothing was traded." },
  DECLINED: { name: "Declined", icon: "cross", line: "It turned the move down. Nothing was traded." },
  NOTHING_TO_DO: { name: "Nothing to do", icon: "dot", line: "It looked, and found no move to make." },
  BLOCKED_BY_LIMIT: { name: "Blocked by a limit", icon: "stop", line: "A limit stopped the move. Nothing was traded." },
  FAILED_NO_DECISION: {
    name: "No usable answer",
    icon: "warning",
    line: "It reached no decision, so nothing was traded.",
  },
  NOT_EXECUTED: { name: "Not carried out", icon: "cross", line: "The move was not carried out. Nothing was traded." },
  // A record of version 4 has no outcome, and the journal lists its kind instead.
  call: { name: "Model call", icon: "speech", line: "" },
  entry: { name: "Entry", icon: "page", line: "" },
};

/** @param {unknown} outcome */
export const outcomeOf = (outcome) =>
  lookUp(outcomes, outcome) ?? { name: spaced(outcome ?? "No outcome"), icon: /** @type {Icon} */ ("dot"), line: "" };

/** @param {unknown} outcome */
export const claimsAction = (outcome) => typeof outcome === "string" && outcome.startsWith(actedPrefix);

/**
 * @typedef {object} Move what a record proposes to do
 * @property {unknown} [side]
 * @property {unknown} [symbol]
 * @property {unknown} [amountIn]
 * @property {unknown} [unit]
 */

/**
 * @param {Move} move
 * @param {0 | 1 | 2} form "buy", "buying" or "bought"
 */
export function moveWords({ side, symbol, amountIn, unit }, form) {
  const size = amountIn ? amount(amountIn, unit) : "";
  const sized = size ? `${size} of ${symbol}` : `${symbol}`;
  switch (side) {
    case "buy":
      return `${["buy", "buying", "bought"][form]} ${sized}`;
    case "sell":
      return `${["sell", "selling", "sold"][form]} ${size && unit === symbol ? size : sized}`;
    case "sweep":
      return `${["move", "moving", "moved"][form]} ${size || "cash"} into the vault`;
    case "redeem":
      return `${["take", "taking", "took"][form]} cash out of the vault`;
    default:
      return `${["make", "making", "made"][form]} a move`;
  }
}

/** @param {unknown} net USDG that came in, or went out if it is negative */
export const flowWords = (net) => `a ${Number(net) > 0 ? "deposit" : "withdrawal"} of ${usdg(Math.abs(Number(net)))}`;

/**
 * What a decision came to, in a few words. A record is written before its trade is sent, so it says
 * "bought" only once the trade is known to have happened.
 * @param {Move & Pick<Row, "outcome" | "mode" | "traded" | "status" | "flowUsdg">} decision
 */
export function titleOf(decision) {
  const { outcome, side, status } = decision;
  if (outcome === "NOTHING_TO_DO" && Number(decision.flowUsdg)) return `Noted ${flowWords(decision.flowUsdg)}`;
  if (!side) return outcomeOf(outcome).name;
  const [plain, doing, done] = [moveWords(decision, 0), moveWords(decision, 1), moveWords(decision, 2)];
  if (claimsAction(outcome)) {
    if (decision.traded) return capital(done);
    return status === "reverted" || status === "dead" ? `Tried and failed to ${plain}` : `Decided to ${plain}`;
  }
  const titles = {
    WOULD_HAVE_ACTED: decision.mode === "paper" ? `On paper, ${done}` : `Would have chosen to ${plain}`,
    ASKED: `Asked to ${plain}`,
    WAITED: `Held off ${doing}`,
    DECLINED: `Declined to ${plain}`,
    BLOCKED_BY_LIMIT: `Blocked from ${doing}`,
    FAILED_NO_DECISION: `No usable answer on ${doing}`,
    NOT_EXECUTED: `Did not ${plain}`,
  };
  return lookUp(titles, outcome) ?? outcomeOf(outcome).name;
}

/**
 * What a record of this version is and has. A version that is too new is shown as the newest that is known.
 * @param {unknown} version
 */
export const traitsOf = (version) => traits[Math.min(Number(version), traits.length - 1)] ?? traits[0];

/** @param {Unchecked} record */
export const isForecast = (record) =>
  record?.kind === "entry" &&
  Array.isArray(record.files) &&
  record.files.some((/** @type {Unchecked} */ file) => file?.name === "question");

/** @param {Unchecked} record */
export const dateOf = (record) => (traitsOf(record.schemaVersion).envelope ? record.decidedAt : record.createdAt);

export const sealMeaning =
  "A seal is a record’s fingerprint written on a public blockchain, where nobody can change it.";

export const glossary = [
  ["Desk", "An agent’s account on the blockchain. It takes the seals, and holds any money that the agent trades with."],
  ["Owner", "Whoever controls the Desk. Only they can take money out, or replace the operator."],
  ["Operator", "Whoever runs the agent and writes its records. This may be the owner too."],
  ["Record", "One decision, model call or other entry, in the operator’s words. A seal fixes those words."],
  ["Run", "Records that follow one another, such as an agent’s model calls and the entry that they led to."],
  ["Fingerprint, or hash", "A short code worked out from a file. Change one character, and the code is another."],
  ["Chain", "The blockchain: a public ledger that nobody can rewrite."],
  ["Seal", "A fingerprint written on the chain. It proves that the record existed by then."],
  ["RPC", "A service that answers questions about the chain."],
];

export const moneyGlossary = [
  ["Mandate", "The owner’s instructions and limits."],
  ["Advisor", "What the agent asks before it trades: an AI model, or built-in arithmetic."],
  ["Snapshot", "The one file of facts that a record says its advisor was given."],
  ["Statement", "A Desk’s value and return, worked out from the chain without any record."],
  ["Benchmark", "What the same money would have made with no agent, for comparison."],
  ["Pool, and feed", "The market in which a stock token trades, and a source of its official price."],
];
