// What the advisor said, word for word.

import { h } from "../../lib/dom.js";
import { count, duration, indented, percent, spaced } from "../../lib/format.js";
import { anyValue, builtinTag, facts, fold, note, notice, table, verbatim } from "../../lib/parts.js";
import { lookUp, traitsOf } from "../../lib/words.js";
import { citation } from "./evidence.js";

/** @import { Unchecked } from "../../../types.js" */
/** @import { Folder } from "../../lib/folder.js" */
/** @import { Decision } from "../record.js" */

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

/**
 * The request's form, and what the owner added to it. Rules 2 and later record them.
 * @param {Unchecked} call
 */
const requestPart = ({ members }) =>
  typeof members === "string" &&
  fold("What the owner added to the request", [
    note("Settings such as these can change what a model answers."),
    verbatim("The added members", indented(members)),
  ]);

/** @param {Unchecked} call */
const reasoningPart = ({ reasoning, reasoningCut }) =>
  typeof reasoning === "string" &&
  fold("Its reasoning, as the provider gave it", [
    h("p", { class: "spoken" }, reasoning),
    reasoningCut && note("It was longer. The record keeps only this much."),
  ]);

const forms = { json_schema: "A strict JSON schema", json_object: "Any JSON object", none: "No form was enforced" };

/**
 * @param {Unchecked} record
 * @param {Folder | null} folder
 */
function particulars({ serv, rules }, folder) {
  // Only Sealbook's own questions are on every site.
  const published = folder && rules && serv.promptHash;
  const prompt = published && new URL(`data/prompts/${encodeURIComponent(serv.promptVersion)}.txt`, folder.site).href;
  return fold(typeof serv.raw === "string" ? "The answer exactly as it arrived" : "About this answer", [
    typeof serv.raw === "string" && verbatim("The raw answer", serv.raw),
    facts([
      ["Advisor", serv.model],
      ["Question", prompt ? h("a", { href: prompt }, serv.promptVersion) : serv.promptVersion],
      ["Question’s fingerprint", serv.promptHash && h("code", null, serv.promptHash)],
      ["Form asked for", lookUp(forms, rules?.inputs?.call?.form)],
      [
        "Answered in",
        serv.latencyMs > 0 && (serv.latencyMs < 1000 ? "Under a second" : duration(serv.latencyMs / 1000)),
      ],
      ["Length, in tokens", typeof serv.totalTokens === "number" && count(serv.totalTokens)],
      ["Ended by", serv.finishReason],
      ["News explains the gap", serv.decision?.newsExplainsGap && spaced(serv.decision.newsExplainsGap)],
      ["Rules cited", serv.decision?.ruleIds?.length > 0 && serv.decision.ruleIds.join(", ")],
    ]),
  ]);
}

const refusals = {
  two_answers: "It gave more than one answer",
  fractions: "It gave fractions where percentages were asked for",
};

/** @param {unknown} code */
const refusal = (code) =>
  lookUp(refusals, code) ?? /^field:(.*)/s.exec(String(code))?.[1]?.replace(/^/, "the fault is in ") ?? spaced(code);

/**
 * @param {Unchecked} serv
 * @param {Unchecked} call
 */
function origin(serv, call) {
  if (serv.mode === "builtin")
    return note(builtinTag(serv.mode), " These words were put together by plain arithmetic.");
  const asked = call?.requestedModel;
  return note(
    `According to the operator, ${serv.error && !serv.raw ? "the question went to" : "this answer came from"} `,
    h("strong", null, serv.model),
    asked && asked !== serv.model && [", when ", h("strong", null, asked), " was asked for"],
    ".",
  );
}

/** @param {Decision} decision */
export function answerPart({ record, folder }) {
  const { serv, target, evidence, rules, schemaVersion } = record;
  if (!serv) return target?.named ? namedTarget(target) : h("p", null, "The record names no answer of a model.");
  if (!traitsOf(schemaVersion).envelope) return anyValue(serv);
  const call = rules?.inputs?.call;
  return [
    origin(serv, call),
    serv.refusal && notice("warn", "It refused to answer: ", serv.refusal),
    serv.error && notice("warn", "The question failed: ", serv.error),
    serv.rejectedByOurChecks?.length > 0 &&
      notice("warn", "The agent threw this answer out: ", serv.rejectedByOurChecks.map(refusal).join("; "), "."),
    serv.decision && timing(serv.decision, evidence ?? []),
    target?.named && namedTarget(target),
    call && [reasoningPart(call), requestPart(call)],
    particulars(record, folder),
  ];
}
