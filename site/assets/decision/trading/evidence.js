// What the agent saw: its evidence items, and the links by which an answer cites them.

import { h, outsideLink } from "../../lib/dom.js";
import { figures } from "../../lib/figures.js";
import { amount, moment, money, percent, plural, spaced, usdg } from "../../lib/format.js";
import { fold } from "../../lib/parts.js";
import { lookUp } from "../../lib/words.js";

/** @import { Unchecked } from "../../../types.js" */

const sessions = {
  regular: "The New York market was open.",
  pre: "The New York market was in its early hours.",
  post: "The New York market was in its late hours.",
  closed: "The New York market was closed.",
  overnight: "The New York market was closed for the night.",
};

const references = { last_regular_close: "the last close", last_official_update: "the official price" };

/** @type {Record<string, { title: string, line: (item: Unchecked) => string | false }>} */
const kinds = {
  session: {
    title: "Market hours",
    line: (item) => item.session !== undefined && (lookUp(sessions, item.session) ?? `Session: ${item.session}.`),
  },
  price: {
    title: "Price",
    line: ({ gapBps: gap, poolPrice, reference }) => {
      if (typeof gap !== "number") return false;
      const distance = gap === 0 ? "level with" : `${percent(Math.abs(gap))} ${gap > 0 ? "above" : "below"}`;
      const against = lookUp(references, reference) ?? "the official price";
      return `${poolPrice ? `${usdg(poolPrice)} in the pool,` : "The pool was"} ${distance} ${against}.`;
    },
  },
  cost: {
    title: "Cost of trading",
    line: (item) =>
      item.quoteOut !== undefined &&
      `The pool offered ${amount(item.quoteOut, item.quoteOutUnit)}${typeof item.costBps === "number" ? `, at a cost of ${percent(item.costBps)}` : ""}.`,
  },
  status: {
    title: "Halts",
    line: (item) => {
      const stops = [
        item.tradingHalt && "Trading in the token was halted.",
        item.oraclePaused && "Its price feed was paused.",
        item.deskPaused && "The agent’s account was paused.",
      ];
      return item.deskPaused !== undefined && (stops.filter(Boolean).join(" ") || "None was reported.");
    },
  },
  limits: {
    title: "Spending limits",
    line: (item) =>
      item.perActionCapUsdg !== undefined &&
      `At most ${usdg(item.perActionCapUsdg)} a trade, with ${money(item.remainingTodayUsdg)} left for the day.`,
  },
  position: {
    title: "Position",
    line: (item) =>
      item.weightBps !== undefined &&
      `${percent(item.weightBps)} of the whole, against a target of ${percent(item.targetBps)}.`,
  },
  news: {
    title: "News",
    line: (item) => (item.available ? `${plural(item.count, "headline")}.` : "None was available."),
  },
  vault: {
    title: "Savings vault",
    line: (item) => `${usdg(item.deskCashUsdg)} in cash and ${money(item.deskVaultUsdg)} in the vault.`,
  },
  event: { title: "Company event", line: (item) => `${spaced(item.eventKind)} on ${item.eventDate}.` },
};

const labels = {
  session: "Session",
  anchored: "Price had a firm reference",
  nextRegularOpen: "Next opening",
  poolPrice: "Price in the pool",
  poolAverage30m: "Its 30-minute average",
  reference: "Compared with",
  referencePrice: "That price",
  referenceAt: "As of",
  gapBps: "Gap between them",
  inLine: "Close enough",
  lastOfficialUpdate: "Official price (the feed)",
  feedPrice: "Official price (the feed)",
  lastOfficialUpdateAt: "Feed last updated",
  feedUpdatedAt: "Feed last updated",
  lastOfficialUpdateAgeMarketSeconds: "Its age, in market time",
  feedAgeMarketSeconds: "Its age, in market time",
  gapToLastOfficialUpdateBps: "Gap to the feed",
  pinnedFeeTier: "The pool’s fee",
  costBps: "Cost, fee included",
  roundTripBpsAt100: "Cost to buy and sell 100 USDG",
  quoteOut: "Amount offered",
  quoteOutUnit: "Of",
  tradingHalt: "Token halted",
  oraclePaused: "Price feed paused",
  deskPaused: "Account paused",
  perActionCapUsdg: "Limit for one trade",
  remainingTodayUsdg: "Left of the daily limit",
  deskUsdg: "Cash held",
  deskHolds: "Tokens held",
  countsAgainstLimitsUsdg: "This move counts as",
  weightBps: "Weight",
  targetBps: "Target",
  driftBps: "Distance from the target",
  thresholdBps: "Distance tolerated",
  netApyBps: "Yearly yield",
  deskCashUsdg: "Cash held",
  deskVaultUsdg: "Held in the vault",
  keepUsdg: "Cash to keep at hand",
};

/** @param {Unchecked} item */
const titleOf = (item) => lookUp(kinds, item.kind)?.title ?? spaced(item.kind);

/** @param {Unchecked} news */
const headline = (news) =>
  h("li", null, outsideLink(news.url, news.url), ` (${news.source}, ${moment(news.publishedAt)})`);

/** @param {Unchecked[]} evidence */
export const evidenceList = (evidence) =>
  h(
    "div",
    { class: "evidence" },
    evidence.map((item, index) => {
      const listsNews = item.kind === "news" && Array.isArray(item.items);
      const details = fold(
        [
          h("strong", null, titleOf(item)),
          " ",
          item.id !== item.kind && h("code", { class: "muted" }, item.id),
          h("span", { class: "evidence-line" }, lookUp(kinds, item.kind)?.line(item)),
        ],
        [
          figures(item, labels, listsNews ? ["id", "kind", "items"] : ["id", "kind"]),
          listsNews && h("ul", { class: "bullets" }, item.items.map(headline)),
        ],
      );
      // By position, since an item's own id is any text at all.
      details.id = `evidence-${index + 1}`;
      return details;
    }),
  );

/**
 * A link that opens the cited item.
 * @param {Unchecked[]} evidence
 * @param {unknown} id
 */
export function citation(evidence, id) {
  const cited = (/** @type {Unchecked} */ item) => item.id === id;
  const index = evidence.findIndex((item) => cited(item) || (Array.isArray(item.items) && item.items.some(cited)));
  if (index < 0) return h("span", { class: "tag warn" }, `${id}: no such evidence`);
  const target = `evidence-${index + 1}`;
  const onclick = () => {
    document.getElementById(target)?.setAttribute("open", "");
    // After the browser has followed the link, which takes the focus away.
    setTimeout(() => document.getElementById(target)?.querySelector("summary")?.focus());
  };
  return h(
    "a",
    { class: "tag cite", href: `#${target}`, onclick },
    titleOf(evidence[index]),
    id !== evidence[index].kind && ` · ${id}`,
  );
}
