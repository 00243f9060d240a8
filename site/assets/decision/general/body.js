// The body of any agent's record, version 4: a model call or another entry, with the files that it names.

import { fill, h, outsideLink } from "../../lib/dom.js";
import { instant, quantity, short, spaced } from "../../lib/format.js";
import { facts, note, tag } from "../../lib/parts.js";
import { isForecast, lookUp, outcomeOf } from "../../lib/words.js";
import { predictionView } from "../../score/forecast.js";
import { tradeIn } from "../trading/result.js";
import { answerView, requestView } from "./exchange.js";
import { NamedFile, readBodies } from "./files.js";

/** @import { Report } from "../../../verifier/sealbook.js" */
/** @import { Unchecked } from "../../../types.js" */
/** @import { Body, StoryPart } from "../record.js" */

const endings = {
  client_closed: "The agent hung up before the answer was complete.",
  upstream_failed: "The provider could not be reached, or its answer broke off.",
  too_large: "The answer was over the size limit, and was cut short.",
  interrupted: "The gateway stopped during this call, so its answer is not known.",
};

/** @param {Unchecked} call */
const callView = ({ id, startedAt, host, path, model, status, signature }) => [
  note(
    "That a provider received this request and gave this answer is the operator’s word, unless Check it finds the provider’s signature.",
  ),
  facts([
    ["Provider", host],
    ["Path", path && h("code", null, path)],
    ["Model asked for", model],
    ["Started", instant(startedAt)],
    ["HTTP status", status],
    ["Its id", h("code", { title: id }, short(id))],
    ["Provider’s signature", signature && `${signature.scheme}, by ${signature.signer}. Not checked.`],
  ]),
];

/**
 * @param {Unchecked} trade
 * @param {Report | null} report
 */
function tradeView({ side, token, amountIn, minOut }, report) {
  const event = tradeIn(report);
  return [
    facts([
      ["Move", lookUp({ sweep: "Into the vault", redeem: "Out of the vault" }, side) ?? spaced(side)],
      ["Token", h("code", null, token)],
      ["To give", quantity(amountIn)],
      ["The least it would accept", quantity(minOut)],
      event && ["Received", quantity(event.amountOut)],
      event && ["Transaction", outsideLink(event.url, h("code", { title: event.txHash }, short(event.txHash)))],
    ]),
    event && report?.code === "recognised"
      ? tag("Carried out, says the blockchain", "good")
      : note("A record is written before its trade is sent, so it does not show that the trade took place."),
  ];
}

/** @type {Body} */
export const general = {
  noun: "Record",

  readFiles: readBodies,

  title: (record) => (typeof record.title === "string" ? record.title.trim() : ""),

  lead: (record) => lookUp(endings, record.call?.ending),

  tags: ({ kind, call }) => [tag(outcomeOf(kind).name), call?.status >= 400 && tag(`Error ${call.status}`, "warn")],

  story(decision) {
    const { record, folder } = decision;
    const files = NamedFile.all(decision);
    const [request, response] = ["request", "response"].map(
      (name) => record.call && files.find((file) => file.name === name),
    );
    const others = files.filter((file) => file !== request && file !== response);
    const trade = h("div", { class: "stack" });
    /** @type {(StoryPart | false)[]} */
    const exchange = [
      request && ["What was asked", () => request.view(request.text && requestView(request.text))],
      record.call && [
        "What was answered",
        () => response?.view(response.text && answerView(response.text)) ?? h("p", null, "No answer was recorded."),
      ],
    ];
    /** @type {(StoryPart | false)[]} */
    const parts = [
      Boolean(record.follows) && [
        "What it follows",
        () =>
          h(
            "p",
            null,
            "This follows up ",
            h("a", { href: folder?.link(record.follows) }, `record ${record.follows}`),
            ".",
          ),
      ],
      isForecast(record) && ["What was predicted", () => predictionView(record, files)],
      isForecast(record) && decision.outcome && ["How it came out", decision.outcome],
      // On a phone a long question would push the answer many screens down.
      ...(matchMedia("(width < 40rem)").matches ? exchange.toReversed() : exchange),
      ...others.map(
        (file) =>
          /** @type {StoryPart} */ ([
            file.name === "data" ? "What it says" : `The file “${file.name}”`,
            () => file.view(),
          ]),
      ),
      !record.call &&
        files.length === 0 && ["What it says", () => h("p", null, "This entry is its title, with no file.")],
      record.trade && ["The trade", () => trade],
      record.call && ["About the call", () => callView(record.call)],
    ];
    return {
      parts: /** @type {StoryPart[]} */ (parts.filter(Boolean)),
      update(report) {
        for (const file of files) file.update(report);
        fill(trade, record.trade && tradeView(record.trade, report));
      },
    };
  },
};
