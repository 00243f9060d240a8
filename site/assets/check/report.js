// Draws a report of the verifier. Its verdict and every sentence of judgement are the report's own.

import { decisionLink } from "../lib/data.js";
import { h, outsideLink } from "../lib/dom.js";
import { count, moment, plural, short } from "../lib/format.js";
import { facts, fold, icon, note, notice } from "../lib/parts.js";

/** @import { AuditReport, Check, Report } from "../../verifier/sealbook.js" */
/** @import { Child } from "../lib/dom.js" */

export const verdictIcons = /** @type {const} */ ({
  verified: "tick",
  failed: "cross",
  unsealed: "clock",
  inconclusive: "question",
});

const statuses = /** @type {const} */ ({
  pass: { mark: "tick", said: "Passed" },
  fail: { mark: "cross", said: "Failed" },
  unknown: { mark: "question", said: "Could not be checked" },
  skip: { mark: "dash", said: "Does not apply" },
});

/**
 * The verdict, with what must stand beside it and what to do next.
 * @param {Report | AuditReport} report
 * @param {Child} [more]
 */
export const verdictPart = (report, more) => [
  h(
    "div",
    { class: `verdict ${report.verdict}` },
    h("span", { class: "verdict-mark" }, icon(verdictIcons[report.verdict])),
    h("strong", { "data-verdict": report.verdict }, report.verdict),
    h("p", null, report.summary),
    more,
  ),
  report.caveats.map((caveat) => notice("warn", caveat.text)),
  report.next && h("p", { class: "next" }, h("strong", null, "What next: "), report.next),
];

/**
 * One step. Its findings are open unless it went well.
 * @param {Check} check
 */
export function stepItem({ id, status, title, detail }) {
  const { mark, said } = statuses[status];
  const step = fold(
    [icon(mark), h("span", { class: "unseen" }, `${said}: `), h("span", null, title)],
    note(detail || said),
  );
  step.open = status === "fail" || status === "unknown";
  return h("li", { class: `step ${status}`, "data-step": id }, step);
}

/**
 * The records that lead from this one to the one whose fingerprint is on the chain.
 * @param {Report} report
 * @param {boolean} published whether this site has a page for each
 */
export function walkPart({ walk, seal, desk, sealedAt }, published) {
  if (walk.length === 0) return null;
  /**
   * @param {Report["walk"][number]} link
   * @param {number} index
   */
  const stop = ({ seq, fingerprint }, index) =>
    h(
      "li",
      null,
      index > 0 && published && desk
        ? h("a", { href: decisionLink(desk, seq) }, `Decision ${seq}`)
        : h("strong", null, `Decision ${seq}`),
      h("code", { title: fingerprint }, short(fingerprint)),
    );
  const stops = walk.length > 4 ? [stop(walk[0], 0), stop(walk[1], 1)] : walk.map(stop);
  if (walk.length > 4) {
    stops.push(
      h("li", { class: "skipped" }, plural(walk.length - 3, "more record")),
      stop(walk[walk.length - 1], walk.length - 1),
    );
  }
  const ending = seal
    ? h(
        "li",
        { class: "anchor" },
        h("strong", null, seal.event === "Checkpoint" ? "Sealed by a checkpoint" : "Sealed by a trade or vault move"),
        h("span", { class: "note" }, `Block ${count(seal.blockNumber)}`, sealedAt && `, ${moment(sealedAt)}`),
        seal.url ? outsideLink(seal.url, "See it on the block explorer") : h("code", null, seal.txHash),
      )
    : h("li", { class: "skipped" }, "No seal was confirmed");
  return h(
    "div",
    { class: "stack tight" },
    h("h3", null, "The way to the blockchain"),
    walk.length > 1 &&
      seal &&
      note("Each record holds the fingerprint of the one before, so sealing the last seals them all."),
    h("ol", { class: "walk" }, stops, ending),
  );
}

const choosers = { reader: "your choice", "built-in": "the chain’s public RPC", publisher: "the publisher’s choice" };

/**
 * @param {Report | AuditReport} report
 * @param {([Child, Child] | false | null)[]} rows
 */
export const particulars = (report, rows) =>
  facts([
    ...rows,
    ...report.rpcs.map(
      (rpc) => /** @type {[Child, Child]} */ (["RPC asked", [h("code", null, rpc.url), `, ${choosers[rpc.chosenBy]}`]]),
    ),
  ]);

/** @param {string[]} sentences */
const bullets = (sentences) =>
  h(
    "ul",
    { class: "bullets" },
    sentences.map((sentence) => h("li", null, sentence)),
  );

/** @param {Report | AuditReport} report */
export const scopePart = ({ proven, notProven, operatorsWord }) =>
  h(
    "div",
    { class: "scope stack tight" },
    proven.length > 0 && [h("h3", null, "What this proves"), bullets(proven)],
    notProven.length > 0 && [h("h3", null, "What it does not prove"), bullets(notProven)],
    operatorsWord.length > 0 && fold("Taken on the operator’s word", bullets(operatorsWord)),
  );
