// What the advisor said, word for word.

import { h } from "../../lib/dom.js";
import { count, duration, percent, spaced } from "../../lib/format.js";
import { anyValue, builtinTag, facts, fold, note, notice, table, verbatim } from "../../lib/parts.js";
import { lookUp } from "../../lib/words.js";
import { citation } from "./evidence.js";

/** @import { Unchecked } from "../../../types.js" */

const options = {
  ACT_NOW: "Act now",
  ACT_PART: "Act in part",
  WAIT_REOPEN: "Wait for the market to open",
  DECLINE: "Decline",
};

/** @param {unknown} option */
const optionName = (option) => lookUp(options, option) ?? String(option);

/**
 * @param {Unchecked} answer
 * @param {Unchecked[]} evidence
 */
const timing = (answer, evidence) => [
  h(
    "p",
    null,
    h("strong", null, optionName(answer.option), answer.partPercent ? ` (${answer.partPercent}%)` : null),
    typeof answer.confidencePercent === "number" &&
      h("span", { class: "muted" }, ` · ${answer.confidencePercent}% sure, by its own account`),
  ),
  h(
    "blockquote",
    null,
    answer.headline && h("p", { class: "said" }, answer.headline),
    h(
      "ul",
      { class: "reasons" },
      answer.reasons?.map((/** @type {Unchecked} */ reason) =>
        h(
          "li",
          null,
          reason.text,
          reason.evidenceIds?.map((/** @type {unknown} */ id) => [" ", citation(evidence, id)]),
        ),
      ),
      answer.rejected?.map((/** @type {Unchecked} */ other) =>
        h("li", null, h("span", { class: "muted" }, `Why not “${optionName(other.option)}”: `), other.reason),
      ),
      answer.warnings?.map((/** @type {string} */ warning) =>
        h("li", null, h("span", { class: "muted" }, "Its warning: "), warning),
      ),
    ),
  ),
];

/** @param {Unchecked} target */
const namedTarget = (target) => [
  target.why && h("blockquote", null, h("p", { class: "said" }, target.why)),
  table(
    "The weights that the advisor named",
    ["Asset", "Weight that it named"],
    target.named.map((/** @type {Unchecked} */ named) => [named.symbol, percent(named.weightBps)]),
  ),
];

/** @param {string} version */
const promptLink = (version) => `data/prompts/${encodeURIComponent(version)}.txt`;

/**
 * @param {Unchecked} serv
 * @param {boolean} published whether the question is one of Sealbook's own, which every site has
 */
const particulars = (serv, published) =>
  fold(typeof serv.raw === "string" ? "The answer exactly as it arrived" : "About this answer", [
    typeof serv.raw === "string" && verbatim("The raw answer", serv.raw),
    facts([
      ["Advisor", serv.model],
      [
        "Question",
        published ? h("a", { href: promptLink(serv.promptVersion) }, serv.promptVersion) : serv.promptVersion,
      ],
      ["Question’s fingerprint", serv.promptHash && h("code", null, serv.promptHash)],
      ["Answered in", serv.latencyMs > 0 && duration(serv.latencyMs / 1000)],
      ["Length, in tokens", typeof serv.totalTokens === "number" && count(serv.totalTokens)],
      ["Ended by", serv.finishReason],
      ["News explains the gap", serv.decision?.newsExplainsGap && spaced(serv.decision.newsExplainsGap)],
      ["Rules cited", serv.decision?.ruleIds?.length > 0 && serv.decision.ruleIds.join(", ")],
    ]),
  ]);

/** @param {Unchecked} record */
export function answerPart({ serv, target, evidence, rules, schemaVersion }) {
  if (!serv) return target?.named ? namedTarget(target) : h("p", null, "No model was asked about this decision.");
  if (schemaVersion === 0) return anyValue(serv);
  return [
    serv.mode === "builtin"
      ? h("p", { class: "note" }, builtinTag(serv.mode), " These words were put together by plain arithmetic.")
      : note("According to the operator, this answer came from ", h("strong", null, serv.model), "."),
    serv.refusal && notice("warn", "It refused to answer: ", serv.refusal),
    serv.error && notice("warn", "The question failed: ", serv.error),
    serv.rejectedByOurChecks?.length > 0 &&
      notice("warn", "The agent threw this answer out: ", serv.rejectedByOurChecks.map(spaced).join("; "), "."),
    serv.decision && timing(serv.decision, evidence ?? []),
    target?.named && namedTarget(target),
    particulars(serv, Boolean(rules && serv.promptHash)),
  ];
}
