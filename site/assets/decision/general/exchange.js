// Draws a model call's request and answer.

import { TwoReadings } from "../../conversation/json.js";
import { readAnswer, readRequest } from "../../conversation/read.js";
import { h } from "../../lib/dom.js";
import { count, indented } from "../../lib/format.js";
import { facts, fold, notice } from "../../lib/parts.js";
import { codeBlock } from "./text.js";
import { restView, turnsView } from "./turns.js";

/** @import { Json } from "../../conversation/types.js" */
/** @import { Child } from "../../lib/dom.js" */

/**
 * @param {(text: string) => Child} draw
 * @returns {(text: string) => Child} gives nothing for text that has no form but its own
 */
const orRaw = (draw) => (text) => {
  try {
    return draw(text);
  } catch (error) {
    if (!(error instanceof TwoReadings)) return null;
    return [
      notice("warn", h("strong", null, "This can be read in two ways, so it is shown as it came. "), error.message),
      codeBlock("The file as it came", indented(text)),
    ];
  }
};

export const requestView = orRaw((text) => {
  const request = readRequest(text);
  return request && [turnsView(request.turns, true), restView("The rest of the request", request.rest)];
});

/** @param {Json[]} values */
const asLines = (values) =>
  values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join("\n");

/** @param {Json} error */
function errorView(error) {
  const message = error.error?.message ?? error.message;
  const said = h("strong", null, "The provider gave an error: ");
  if (typeof message !== "string") return notice("warn", said, error);
  return [notice("warn", said, message), restView("The whole error", error)];
}

/** @type {(total: number | undefined, part: number | undefined, what: string) => Child} */
const tokensView = (total, part, what) =>
  total !== undefined && `${count(total)}${part ? `, of which ${count(part)} ${what}` : ""}`;

export const answerView = orRaw((text) => {
  const answer = readAnswer(text);
  if (!answer) return null;
  const { turns, error, model, tokens, stream, rest } = answer;
  return [
    turns.length > 0 && turnsView(turns, false),
    error
      ? errorView(error)
      : stream && !stream.finished && notice("warn", "The stream ended early, so this answer is incomplete."),
    stream &&
      stream.after.length > 0 && [
        notice(
          "warn",
          "More came after the stream’s end. A client does not read that far, so it is no part of the answer.",
        ),
        codeBlock("After the stream’s end", asLines(stream.after)),
      ],
    facts([
      ["The model that it names", model],
      ["Tokens in", tokensView(tokens?.input, tokens?.cached, "cached")],
      ["Tokens out", tokensView(tokens?.output, tokens?.reasoning, "for reasoning")],
      ["Sent as", stream && "A stream, joined up here"],
    ]),
    stream &&
      stream.unread.length > 0 &&
      fold("Other things in the stream, as they came", () =>
        codeBlock("Other things in the stream", asLines(stream.unread)),
      ),
    restView("The rest of the answer", rest),
  ];
});
