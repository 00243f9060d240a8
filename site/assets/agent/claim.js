// The operator's claim, held against the statement as it stood at the claim's own time. What has happened since, such
// as a withdrawal, is nothing against an old copy of a site.

import { h } from "../lib/dom.js";
import { change, moment, usdg } from "../lib/format.js";
import { notice } from "../lib/parts.js";
import { claimOf } from "./facts.js";

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { AgentState } from "./facts.js" */
/** @typedef {Pick<AgentState, "summary" | "valued" | "sealed">} State */

/** The operator prices at the pools and the statement at the feeds, so honest figures are a little apart. */
const roundingBps = 10;

/** From here on, a difference is set off. */
const farBps = 100;

/** While the feeds sleep, as at a weekend, the pools can honestly drift this far from them. */
const driftBps = 300;

/** How long an honest site may take to learn of a payment. */
const noticingSeconds = 600;

const secondOf = (/** @type {unknown} */ time) => Math.floor(Date.parse(String(time)) / 1000);

/**
 * The times at which the statement is wanted too.
 * @param {State} state
 */
export function claimTimes(state) {
  const claim = claimOf(state);
  if (!claim || claim.paper) return [];
  const block = state.valued?.block?.number;
  const times = [
    { time: claim.at, block: Number.isSafeInteger(block) && block > 0 ? block : undefined },
    { time: claim.held.at },
  ];
  // A summary that gives no readable time must not stop the check.
  return times
    .filter(({ time }) => secondOf(time) > 0 && secondOf(time) < 2 ** 33)
    .map((at) => ({ ...at, time: new Date(at.time).toISOString() }));
}

/**
 * Whether money came or went after one time, and so long before another that the operator knew of it by then.
 * @type {(statement: Statement, from: string, to: string) => boolean}
 */
const paidBetween = ({ entries }, from, to) =>
  entries.some(
    ({ kind, time }) =>
      ["deposit", "withdrawal", "loss"].includes(kind) &&
      secondOf(time) > secondOf(from) &&
      secondOf(time) < secondOf(to) - noticingSeconds,
  );

/**
 * @param {State} state
 * @param {Statement} statement
 */
export function compareClaim(state, statement) {
  const claim = claimOf(state);
  if (!claim || claim.paper) return null;
  const at = (/** @type {string} */ time) => statement.earlier.filter((one) => secondOf(one.time) === secondOf(time));
  // A claim with no readable time is taken for today's.
  const [found] = claimTimes(state).length < 2 ? [statement] : at(claim.at);
  const later = at(claim.held.at);
  const claimedBps = claim.performance?.returnBps ?? null;
  const claimedValue = (later.length > 0 || found === statement ? claim.held : claim).valuation?.totalUsdg;
  const readable = Number.isFinite(Number(claimedValue)) && (claimedBps === null || typeof claimedBps === "number");
  const same = { claim, readable, returns: false, value: false, far: false, beyondDrift: false, onlyOwn: false };
  if (!found) return { ...same, found: null };

  const [shownGap, ownGap] = [found.returnBps, found.ownReturnBps].map((bps) =>
    typeof claimedBps === "number" ? Math.abs(claimedBps - Number(bps)) : 0,
  );
  const [returnGap, onlyOwn] = [Math.min(shownGap, ownGap), shownGap - ownGap > roundingBps];
  // The value that the page gave has newer balances at the record's prices, so either time may bear it out.
  const candidates = later.length > 0 && paidBetween(statement, claim.at, claim.held.at) ? later : [found, ...later];
  const valueGaps = candidates.map(
    ({ valueUsdg }) => (10_000 * Math.abs(Number(claimedValue) - Number(valueUsdg))) / Math.max(Number(valueUsdg), 1),
  );
  const valueGap = Math.min(...valueGaps) || 0;
  return {
    ...same,
    found: {
      returnBps: onlyOwn ? found.ownReturnBps : found.returnBps,
      shownBps: found.returnBps,
      valueUsdg: (later.at(-1) ?? found).valueUsdg,
    },
    returns: returnGap > roundingBps && change(claimedBps),
    value: valueGap > roundingBps && usdg(claimedValue),
    far: Math.max(returnGap, valueGap) > farBps,
    beyondDrift: Math.max(returnGap, valueGap) > driftBps,
    onlyOwn,
  };
}

/** @typedef {ReturnType<typeof compareClaim>} Compared */

/** @param {NonNullable<Compared>} compared */
function gapWords({ found, returns, value }) {
  const both = (/** @type {unknown[]} */ ...figures) => figures.filter(Boolean).join(" and ");
  const claimed = both(returns && `a return of ${returns}`, value && `a value of ${value}`);
  const actual = both(
    returns && (found?.returnBps === null ? "no return" : change(found?.returnBps)),
    value && usdg(found?.valueUsdg),
  );
  return `The operator claims ${claimed}. For that same time, the blockchain gives ${actual}.`;
}

const driftWords = "A gap of this size can come from the operator’s own prices, which are those of the trading pools.";

/** @param {Compared} compared */
export function claimWarning(compared) {
  if (!compared?.far) return null;
  const { claim, beyondDrift } = compared;
  const title = `The blockchain ${beyondDrift ? "does not bear out" : "differs from"} the claim of ${moment(claim.at)}.`;
  const lines = [
    h("p", null, h("strong", null, title)),
    h("p", null, gapWords(compared), " ", !beyondDrift && driftWords),
  ];
  return h("div", { id: "differs" }, notice(beyondDrift ? "bad" : "warn", lines));
}

/**
 * How the claim compares, in a sentence or two.
 * @param {NonNullable<Compared>} compared
 */
export function claimWords(compared) {
  const { found, readable, returns, value, beyondDrift, onlyOwn } = compared;
  if (!found) return "It has not been compared with the blockchain. Check again to compare it.";
  if (beyondDrift) return "The blockchain does not bear it out.";
  const gap = (returns || value) && `${gapWords(compared)} ${driftWords}`;
  if (!gap && !readable) return "One of its figures cannot be read, and has not been compared with the blockchain.";
  if (!onlyOwn) return gap || "It agrees with the blockchain at that time.";
  // An operator who rigs a pool can give the Desk any return of its own, which is why the statement shows another.
  const own = `It goes by the Desk’s own return. A follower would have made ${change(found.shownBps)} by then.`;
  return gap ? `${gap} ${own}` : own;
}
