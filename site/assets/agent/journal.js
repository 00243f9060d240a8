// The journal: every decision, newest first, paged and filtered. Its state is kept in the page's address.

import { decisionLink, listedAsSealed } from "../lib/data.js";
import { fill, h, save } from "../lib/dom.js";
import { clock, count, duration, longDay, moment, short } from "../lib/format.js";
import { builtinTag, button, icon, messageOf, modeTag, note, notice } from "../lib/parts.js";
import { claimsAction, lookUp, modeOf, outcomeOf, sealMeaning, titleOf } from "../lib/words.js";
import { journalCSV } from "./csv.js";
import { Rows } from "./rows.js";

/** @import { Row, Summary } from "../../types.js" */
/** @import { Icon } from "../lib/parts.js" */

const perPage = 20;

/** @type {Record<string, Icon>} */
const sideIcons = { buy: "plus", sell: "minus" };

/**
 * @param {Summary} summary
 * @param {Row} row
 */
export function entry(summary, row) {
  const acted = claimsAction(row.outcome) || row.outcome === "WOULD_HAVE_ACTED";
  const sealed = listedAsSealed(summary, row.seq);
  const unsealed = summary.contract === false ? "Never sealed" : "Not sealed yet";
  return h(
    "li",
    { class: acted ? "entry acted" : "entry", "data-seq": row.seq },
    h("span", { class: "entry-mark" }, icon((acted && lookUp(sideIcons, row.side)) || outcomeOf(row.outcome).icon)),
    h(
      "div",
      { class: "entry-text" },
      h("a", { href: decisionLink(summary.desk, row.seq) }, row.outcome ? titleOf(row) : `Decision ${row.seq}`),
      row.headline && h("p", { class: "entry-why" }, row.headline),
      h("p", { class: "tags" }, modeOf(row.mode).pretend && modeTag(row.mode), builtinTag(row.advisor)),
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
          sealed ? "Sealed" : unsealed,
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
 * @param {Summary} summary
 * @param {Row[]} rows
 */
function byDay(summary, rows) {
  /** @type {{ day: string, rows: Row[] }[]} */
  const days = [];
  for (const row of rows) {
    const day = row.at ? longDay(row.at) : "Decisions";
    if (days.at(-1)?.day !== day) days.push({ day, rows: [] });
    days.at(-1)?.rows.push(row);
  }
  return days.map((group) => [
    h("h3", { class: "day" }, group.day),
    h(
      "ol",
      { class: "entries" },
      group.rows.map((row) => entry(summary, row)),
    ),
  ]);
}

/**
 * @param {string} name
 * @param {[string, string][]} options
 * @param {string | null} chosen
 */
const menu = (name, options, chosen) =>
  h(
    "select",
    { id: name },
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/**
 * @param {[string, string][]} members those that are empty are removed
 */
function keepInAddress(members) {
  const address = new URL(location.href);
  for (const [name, value] of members) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
}

/** @param {Summary} summary */
export async function journal(summary) {
  const rows = await Rows.of(summary);
  const query = new URLSearchParams(location.search);
  const { outcomes, assets } = rows.choices();
  /** @type {(code: string) => [string, string]} */
  const named = (code) => [code, outcomeOf(code).name];
  const outcome = menu("outcome", [["", "All outcomes"], ...outcomes.map(named)], query.get("outcome"));
  /** @type {(symbol: string) => [string, string]} */
  const itself = (symbol) => [symbol, symbol];
  const asset = menu("asset", [["", "All assets"], ...assets.map(itself)], query.get("asset"));
  const filter = () => ({ outcome: outcome.value, asset: asset.value });

  const list = h("div", { id: "entries", tabindex: -1 });
  const position = h("p", { class: "note", role: "status" });
  const downloading = h("p", { class: "note", role: "status" });
  let page = 1;
  let shows = 0;

  /** @param {number} to */
  async function turn(to) {
    await show(to);
    list.focus({ preventScroll: true });
    document.getElementById("journal")?.scrollIntoView();
  }
  const newer = [button("Newest", () => turn(1), "small"), button("Newer", () => turn(page - 1), "small")];
  const older = [button("Older", () => turn(page + 1), "small"), button("Oldest", () => turn(Infinity), "small")];

  /** @param {number} wanted */
  async function show(wanted) {
    const mine = ++shows;
    const total = rows.counts(filter()).reduce((sum, n) => sum + n, 0);
    const pages = Math.max(1, Math.ceil(total / perPage));
    page = Math.max(1, Math.min(pages, Math.floor(wanted) || 1));
    const skip = (page - 1) * perPage;
    keepInAddress([...Object.entries(filter()), ["page", page > 1 ? String(page) : ""]]);
    const content = await rows
      .slice(filter(), skip, perPage)
      .then((found) => byDay(summary, found))
      .catch((error) => notice("warn", messageOf(error)));
    if (mine !== shows) return;
    fill(list, content);
    fill(
      position,
      total
        ? `${count(skip + 1)} to ${count(Math.min(total, skip + perPage))} of ${count(total)}`
        : "No decision matches.",
    );
    for (const control of newer) control.disabled = page === 1;
    for (const control of older) control.disabled = page === pages;
  }

  async function download() {
    if (downloading.ariaBusy === "true") return;
    downloading.ariaBusy = "true";
    try {
      const parts = await journalCSV(rows, filter(), (share) =>
        fill(downloading, `Gathering rows: ${Math.round(100 * share)}%`),
      );
      save(`sealbook-${summary.desk.slice(0, 10)}-journal.csv`, "text/csv", parts);
      fill(downloading);
    } catch (error) {
      fill(downloading, `No file was saved. ${messageOf(error)}`);
    }
    downloading.ariaBusy = "false";
  }

  await show(Number(query.get("page")));
  return [
    rows.index &&
      h(
        "div",
        { class: "filters", onchange: () => show(1) },
        h("div", { class: "field" }, h("label", { for: "outcome" }, "Outcome"), outcome),
        h("div", { class: "field" }, h("label", { for: "asset" }, "Asset"), asset),
        button("Download CSV", download),
      ),
    downloading,
    list,
    h("nav", { class: "pager", "aria-label": "Journal pages" }, position, h("div", { class: "buttons" }, newer, older)),
    note(`${sealMeaning} This list is the site’s own summary: open a decision to check it.`),
  ];
}
