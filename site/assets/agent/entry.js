// One record's line in the journal. All of it is the site's word.

import { h } from "../lib/dom.js";
import { listedAsSealed } from "../lib/folder.js";
import { clock, duration, moment, short } from "../lib/format.js";
import { paperTrade } from "../lib/formats.js";
import { builtinTag, icon, modeTag, tag } from "../lib/parts.js";
import { lookUp, modeOf, outcomeOf, titleOf, traitsOf } from "../lib/words.js";

/** @import { Row, Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Icon } from "../lib/parts.js" */

/** @type {Record<string, Icon>} */
const sideIcons = { buy: "plus", sell: "minus" };

/** @param {Row} row */
function tradingLine(row) {
  const traded = Boolean(row.traded) || (row.outcome === paperTrade && row.mode === "paper");
  const lost = !traded && ["reverted", "dead"].includes(row.status ?? "");
  return {
    traded,
    mark: (traded && lookUp(sideIcons, row.side)) || (lost ? "cross" : outcomeOf(row.outcome).icon),
    title: row.outcome && titleOf(row),
    why: row.headline,
    tags: [modeOf(row.mode).pretend && modeTag(row.mode), builtinTag(row.advisor)],
  };
}

/** @param {Row} row */
const generalLine = (row) => ({
  traded: Boolean(row.traded),
  mark: outcomeOf(row.outcome).icon,
  title: row.headline,
  why: null,
  tags: [
    row.model && !row.headline?.includes(row.model) && tag(row.model),
    row.follows && tag(`Follows No. ${row.follows}`),
    row.withheld && tag("Withheld", "accent"),
  ],
});

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {Row} row
 */
export function entry(folder, summary, row) {
  const { traded, mark, title, why, tags } = traitsOf(row.version).files ? generalLine(row) : tradingLine(row);
  const sealed = listedAsSealed(summary, row.seq);
  const unsealed = summary.contract === false ? "Never sealed" : "Not sealed yet";
  return h(
    "li",
    { class: traded ? "entry acted" : "entry", "data-seq": row.seq },
    h("span", { class: "entry-mark" }, icon(mark)),
    h(
      "div",
      { class: "entry-text" },
      h("a", { href: folder.link(row.seq) }, title?.trim() || `Record ${row.seq}`),
      why && h("p", { class: "entry-why" }, why),
      h("p", { class: "tags" }, tags),
    ),
    row.fingerprint &&
      h(
        "p",
        { class: "entry-meta" },
        h("span", null, h("time", { datetime: row.at, title: moment(row.at) }, clock(row.at)), ` · No. ${row.seq}`),
        h("code", { title: row.fingerprint }, short(row.fingerprint)),
        h(
          "span",
          { class: sealed ? "sealed" : "unsealed" },
          icon(sealed ? "lock" : "clock"),
          sealed ? "Listed as sealed" : unsealed,
        ),
      ),
    row.pausedSince &&
      h(
        "p",
        { class: "entry-pause" },
        `Before this, the agent was not running for ${duration((Date.parse(row.at ?? "") - Date.parse(row.pausedSince)) / 1000)}.`,
      ),
  );
}
