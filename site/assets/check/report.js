// Draws a report of the verifier. Its verdict and every sentence of judgement are the report's own.

import { h, outsideLink } from "../lib/dom.js";
import { count, fromNow, instant, moment, plural, short } from "../lib/format.js";
import { fold, icon, note, notice } from "../lib/parts.js";
import { signedPart } from "./signed.js";

/** @import { Check, Report } from "../../verifier/sealbook.js" */
/** @import { Shown } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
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
  unknown: { mark: "question", said: "Not checked" },
  skip: { mark: "dash", said: "Skipped" },
});

/**
 * A sentence of the report, with its times as the rest of the page writes them and its hashes set apart.
 * @param {string} sentence
 * @param {(hash: string) => string} [write]
 */
const prose = (sentence, write = String) =>
  sentence
    .split(/(\d{4}-\d\d-\d\dT[\d:.]+Z|\b(?:0x)?[0-9a-fA-F]{40,}\b)/)
    .map((part, i) => (i % 2 === 0 ? part : part.endsWith("Z") ? instant(part) : h("code", null, write(part))));

/**
 * What a page adds to a report.
 * @typedef {object} Description
 * @property {Child} [above] a warning that must be read before the verdict, and outside its colour
 * @property {Child} [beside]
 * @property {string} [limit] the main thing that "verified" does not prove, if not the first that the report lists
 * @property {string} [plainName] for a verdict with so little in it that its own name and colour would mislead
 * @property {Child} [mark] what else was proven, outside the verdict's colour
 * @property {Child} [onward] a link to where the next step is taken
 * @property {Child} [below]
 * @property {Child} [instead] what takes the place of the verdict, for a search that judges nothing
 */

/** @param {string} limit a sentence that starts "That …" */
const limitLine = (limit) =>
  h("p", { class: "limit" }, h("strong", null, "Not proven: "), limit.charAt(0).toLowerCase(), limit.slice(1));

/**
 * The verdict, with what must stand beside it and what to do next.
 * @param {Pick<Report, "verdict" | "summary"> & Partial<Pick<Report, "caveats" | "next" | "notProven">>} report
 * @param {Description} [description]
 */
export function verdictPart({ verdict, summary, caveats = [], next, notProven }, description = {}) {
  const { above, beside, limit = notProven?.[0], plainName, mark, onward, instead } = description;
  if (instead) return instead;
  return [
    above,
    h(
      "div",
      { class: `verdict ${plainName ? "plain" : verdict}` },
      h("span", { class: "verdict-mark" }, icon(plainName ? "dash" : verdictIcons[verdict])),
      h("strong", { "data-verdict": verdict }, plainName ?? verdict),
      h("p", null, prose(summary, short)),
      beside,
      verdict === "verified" && !plainName && limit && limitLine(limit),
    ),
    caveats.length > 0 &&
      notice(
        "warn",
        caveats.map((caveat) => h("p", null, prose(caveat.text))),
      ),
    mark,
    next && h("p", { class: "next" }, h("strong", null, "What next: "), next, " ", onward),
  ];
}

/**
 * One step. Its title says what should hold, so one that does not is marked in words too.
 * @param {Check} check
 */
export function stepItem({ id, status, title, detail }) {
  const { mark, said } = statuses[status];
  const result = h("span", { class: status === "pass" ? "unseen" : "step-result" }, `${said}: `);
  const step = fold([icon(mark), h("span", null, result, title)], note(prose(detail || title)));
  step.open = status === "fail";
  return h("li", { class: `step ${status}`, "data-step": id }, step);
}

/**
 * The records that lead from this one to the one whose fingerprint is on the chain.
 * @param {Report} report
 * @param {Folder | null} folder where each has a page
 */
function walkPart({ walk, seal, sealedAt }, folder) {
  if (walk.length === 0) return null;
  /**
   * @param {Report["walk"][number]} link
   * @param {number} index
   */
  const stop = ({ seq, fingerprint }, index) =>
    h(
      "li",
      null,
      index > 0 && folder ? h("a", { href: folder.link(seq) }, `Record ${seq}`) : h("strong", null, `Record ${seq}`),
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
        h(
          "strong",
          null,
          seal.event === "Checkpoint"
            ? "Sealed by a checkpoint, which moves no money"
            : `Sealed by ${walk.length > 1 ? "that record’s" : "its"} ${["Bought", "Sold"].includes(seal.event) ? "trade" : "vault move"}`,
        ),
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

/** @param {Pick<Report, "rpcs" | "chainId">} report */
export const rpcsPart = ({ rpcs, chainId }) =>
  rpcs.length > 0 &&
  note(
    `The blockchain${chainId ? ` (chain ${chainId})` : ""} was read through `,
    rpcs.map((rpc, i) => [i > 0 && " and ", h("code", null, rpc.url), `, ${choosers[rpc.chosenBy]}`]),
    ".",
  );

/**
 * What must follow the word "checked" wherever it stands away from the report.
 * @param {Pick<Report, "caveats">} report
 */
export const withCautions = ({ caveats }) => (caveats.length > 0 ? `, with ${plural(caveats.length, "caution")}` : "");

/** @param {string[]} sentences */
const bullets = (sentences) =>
  h(
    "ul",
    { class: "bullets" },
    sentences.map((sentence) => h("li", null, prose(sentence))),
  );

/** @param {Pick<Report, "proven" | "notProven" | "operatorsWord">} report */
export const scopePart = ({ proven, notProven, operatorsWord }) =>
  h(
    "div",
    { class: "scope stack tight" },
    h("h3", null, "What this proves"),
    proven.length > 0 ? bullets(proven) : h("p", null, "Nothing: only a verdict of verified vouches for anything."),
    notProven.length > 0 && [h("h3", null, "What it does not prove"), bullets(notProven)],
    operatorsWord.length > 0 && fold("Taken on the operator’s word", bullets(operatorsWord)),
  );

/** @param {string} due */
const dueWords = (due) =>
  Date.parse(due) > Date.now()
    ? `Its seal is due by ${moment(due)} (${fromNow(due)}).`
    : `Its seal was due by ${moment(due)} (${fromNow(due)}). This copy of the site may be old, or the agent may have stopped.`;

/**
 * All that there is to say of one record's report.
 * @param {Report} report
 * @param {Folder | null} folder where the record is published, if that is known
 * @param {Shown} shown
 * @returns {Description}
 */
export const inFull = (report, folder, shown) => ({
  mark: signedPart(report, shown),
  beside: report.verdict === "unsealed" && report.sealDue && h("p", { id: "due" }, dueWords(report.sealDue)),
  onward: folder && report.verdict === "verified" && h("a", { href: `${folder.link()}#audit` }, "Go to the audit"),
  below: [walkPart(report, folder), rpcsPart(report), scopePart(report)],
});
