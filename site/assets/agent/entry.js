// One record's line in the journal. All of it is the site's word.

import { h } from "../lib/dom.js";
import { listedAsSealed } from "../lib/folder.js";
import { clock, count, duration, moment, plural, short } from "../lib/format.js";
import { paperTrade } from "../lib/formats.js";
import { builtinTag, fold, icon, modeTag, tag } from "../lib/parts.js";
import { lookUp, modeOf, outcomeOf, titleOf, traitsOf } from "../lib/words.js";
import { headOf } from "./runs.js";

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

const endings = {
  client_closed: "Cut short by the agent",
  upstream_failed: "Failed: no whole answer",
  too_large: "Cut short: too large",
  interrupted: "Interrupted",
};

/**
 * Nothing for a call that was answered in full.
 * @param {Row} row
 */
const failureOf = ({ httpStatus, ending }) =>
  Number(httpStatus) >= 400 ? `Failed: error ${httpStatus}` : lookUp(endings, ending);

/** @param {Row} row */
function privacyOf({ withheld, revealed, partlyPublic }) {
  if (withheld) return revealed ? "Partly revealed" : partlyPublic ? "Partly withheld" : "Withheld";
  return revealed && "Revealed";
}

/** @param {Row} row */
function generalLine(row) {
  const [failure, privacy] = [failureOf(row), privacyOf(row)];
  return {
    traded: Boolean(row.traded),
    mark: failure ? "warning" : outcomeOf(row.outcome).icon,
    title: row.headline,
    why: null,
    tags: [
      failure && tag(failure, "warn"),
      row.model && !row.headline?.includes(row.model) && tag(row.model),
      row.follows && tag(`Follows No. ${row.follows}`),
      privacy && tag(privacy, "accent"),
    ],
  };
}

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

/**
 * A run's line: that of the record which stands for it, with the others folded under it.
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {import("./runs.js").Run} run
 */
export function runEntry(folder, summary, run) {
  const head = headOf(run);
  const others = run.filter((row) => row !== head).reverse();
  const follows = others.some((row) => row.seq === head.follows) ? null : head.follows;
  const line = entry(folder, summary, { ...head, follows });
  if (others.length === 0) return line;
  const tally = (/** @type {(row: Row) => unknown} */ is, /** @type {string} */ what) =>
    others.some(is) && `, ${count(others.filter(is).length)} ${what}`;
  const title = [
    `${plural(others.length, "more record")} in this run`,
    tally(failureOf, "failed"),
    tally((row) => row.revealed, "revealed"),
    tally((row) => row.traded, "with a trade"),
  ];
  const list = () =>
    h(
      "ol",
      { class: "entries" },
      others.map((row) => entry(folder, summary, row)),
    );
  line.append(fold(title, list));
  return line;
}
