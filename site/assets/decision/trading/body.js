// The body of a trading agent's record: versions 0 to 3.

import { fill, h } from "../../lib/dom.js";
import { amount, usdg } from "../../lib/format.js";
import { builtinTag, guarded, modeTag } from "../../lib/parts.js";
import { lookUp, outcomeOf, titleOf, traitsOf } from "../../lib/words.js";
import { resultPart, tradeIn } from "./result.js";
import { awaitsModel, flowOf, moveOf, storyParts } from "./story.js";

/**
 * Where to look in a record for the sentence that says why. The journal and the feed are written from the same table.
 * @type {Promise<Record<string, string[]>>}
 */
const headlinePaths = fetch(new URL("../../lib/headline.json", import.meta.url))
  .then((response) => response.json())
  .catch(() => ({}));

/** @type {import("../record.js").Body} */
export const trading = {
  noun: "Decision",

  async readFiles(folder, record, own) {
    if (own.snapshot) return {};
    // Only a record of version 3 names its snapshot.
    const snapshot =
      traitsOf(record.schemaVersion).inputs && (await folder?.snapshot(record.snapshot?.sha256).catch(() => null));
    return { snapshot: snapshot || undefined };
  },

  title(record, report) {
    const move = moveOf(record);
    // The events of unknown code are only that contract's word.
    const trade = report?.code === "recognised" ? tradeIn(report) : null;
    if (trade?.event === "Bought") return `Bought ${amount(trade.amountOut, move.symbol)} for ${usdg(trade.amountIn)}`;
    if (trade?.event === "Sold") return `Sold ${amount(trade.amountIn, move.symbol)} for ${usdg(trade.amountOut)}`;
    const { outcome, mode } = record;
    if (outcome === "WAITED" && awaitsModel(record)) return "Waiting to ask the model again";
    return titleOf({ ...move, outcome, mode, traded: Boolean(trade), flowUsdg: flowOf(record) });
  },

  async lead(record) {
    const table = await headlinePaths;
    const paths = [...(lookUp(table, record.outcome) ?? []), ...(table.default ?? [])];
    const found = paths.map((path) => path.split(".").reduce((value, key) => value?.[key], record));
    return found.find((text) => typeof text === "string" && text) ?? outcomeOf(record.outcome).line;
  },

  tags: (record) => [modeTag(record.mode), builtinTag(record.serv?.mode)],

  story(decision) {
    const { record } = decision;
    const element = h("div", { id: "result", class: "stack" });
    return {
      parts: storyParts(decision, element),
      update: (report) =>
        void fill(
          element,
          guarded(() => resultPart(record, decision.result, report)),
        ),
    };
  },
};
