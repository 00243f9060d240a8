// The journal: every record, newest first, paged and filtered. The filter and the page are kept in the address.

import { statesResults } from "../lib/desk.js";
import { fill, h, save } from "../lib/dom.js";
import { count, longDay } from "../lib/format.js";
import { cameBack, keepInHistory } from "../lib/page.js";
import { button, icon, messageOf, note, notice } from "../lib/parts.js";
import { outcomeOf, sealMeaning } from "../lib/words.js";
import { entry } from "./entry.js";
import { Rows } from "./rows.js";

/** @import { Row, Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */

const perPage = 20;

/**
 * @param {Rows} journal
 * @param {Row[]} rows
 */
function byDay({ folder, summary }, rows) {
  /** @type {{ day: string, rows: Row[] }[]} */
  const days = [];
  for (const row of rows) {
    const day = row.at ? longDay(row.at) : "Records";
    if (days.at(-1)?.day !== day) days.push({ day, rows: [] });
    days.at(-1)?.rows.push(row);
  }
  return days.map((group) => [
    h("h3", { class: "day" }, group.day),
    h(
      "ol",
      { class: "entries" },
      group.rows.map((row) => entry(folder, summary, row)),
    ),
  ]);
}

/**
 * @param {HTMLSelectElement} menu
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
function offer(menu, options, chosen) {
  // Filling a menu closes it under the reader's hand.
  if (menu.length === options.length) return;
  fill(
    menu,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export class Journal {
  element = h("section", { id: "journal", class: "stack" });
  #folder;
  /** @type {Rows | null} */
  #rows = null;
  #outcome = h("select", { id: "outcome" });
  #asset = h("select", { id: "asset" });
  #list = h("div", { id: "entries", tabindex: -1 });
  #position = h("p", { class: "note", role: "status" });
  #downloading = h("p", { class: "note", role: "status" });
  #newer = [
    button("Newest", () => this.#turn(0), "small"),
    button("Newer", () => this.#turn(this.#skip - perPage), "small"),
  ];
  #older = [
    button("Older", () => this.#turn(this.#skip + perPage), "small"),
    button("Oldest", () => this.#turn(Infinity), "small"),
  ];
  /** How many rows that pass the filter are newer than those shown. */
  #skip = 0;
  /** The first record shown, which holds the reader's place while newer ones arrive. */
  #top = 0;
  #shows = 0;

  /** @param {Folder} folder */
  constructor(folder) {
    this.#folder = folder;
  }

  get #filter() {
    return { outcome: this.#outcome.value, asset: this.#asset.value };
  }

  /**
   * Draws the journal, or brings it up to date.
   * @param {Summary} summary
   */
  async load(summary) {
    const first = !this.#rows;
    const rows = await Rows.of(this.#folder, summary);
    this.#rows = rows;
    const query = new URLSearchParams(location.search);
    const { outcomes, assets } = rows.choices();
    const trading = statesResults(summary);
    /** @type {(code: string) => [string, string]} */
    const named = (code) => [code, outcomeOf(code).name];
    offer(
      this.#outcome,
      [["", trading ? "All outcomes" : "All kinds"], ...outcomes.map(named)],
      query.get("outcome") ?? "",
    );
    /** @type {(symbol: string) => [string, string]} */
    const itself = (symbol) => [symbol, symbol];
    offer(this.#asset, [["", "All assets"], ...assets.map(itself)], query.get("asset") ?? "");
    if (first) this.#frame(rows, trading);

    const top = first ? cameBack && history.state?.journalTop : this.#skip > 0 && this.#top;
    const page = first ? Math.floor(Number(query.get("page"))) || 1 : 1;
    await this.#show(top ? await rows.newerThan(this.#filter, top).catch(() => 0) : (page - 1) * perPage);
  }

  /**
   * @param {Rows} rows
   * @param {boolean} trading
   */
  #frame(rows, trading) {
    const field = (/** @type {HTMLElement} */ menu, /** @type {string} */ label) =>
      h("div", { class: "field" }, h("label", { for: menu.id }, label), menu);
    fill(
      this.element,
      h(
        "div",
        { class: "journal-head" },
        h("h2", null, "Journal"),
        h("a", { id: "feed", class: "button small", href: this.#folder.feed().href }, icon("feed"), "Atom feed"),
      ),
      rows.index &&
        h(
          "div",
          { class: "filters", onchange: () => this.#show(0) },
          field(this.#outcome, trading ? "Outcome" : "Kind"),
          trading && field(this.#asset, "Asset"),
          button("Download CSV", () => this.#download()),
        ),
      this.#downloading,
      this.#list,
      h(
        "nav",
        { class: "pager", "aria-label": "Journal pages" },
        this.#position,
        h("div", { class: "buttons" }, this.#newer, this.#older),
      ),
      note(`${sealMeaning} This list is the site’s own summary: open a record to check it.`),
    );
  }

  /** @param {number} skip */
  async #turn(skip) {
    await this.#show(skip);
    this.#list.focus({ preventScroll: true });
    this.element.scrollIntoView();
  }

  /** @param {number} wanted how many rows to pass over */
  async #show(wanted) {
    const [rows, filter, mine] = [this.#rows, this.#filter, ++this.#shows];
    if (!rows) return;
    const total = rows.counts(filter).reduce((sum, n) => sum + n, 0);
    const skip = Math.max(0, wanted < total ? wanted : Math.floor((total - 1) / perPage) * perPage);
    this.#skip = skip;
    const found = await rows.slice(filter, skip, perPage).catch((error) => new Error(messageOf(error)));
    if (mine !== this.#shows) return;

    const focused = this.#list.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    fill(this.#list, found instanceof Error ? notice("warn", found.message) : byDay(rows, found));
    [...this.#list.querySelectorAll("a")]
      .find((link) => link.getAttribute("href") === focused)
      ?.focus({ preventScroll: true });
    const span = `${count(skip + 1)} to ${count(Math.min(total, skip + perPage))} of ${count(total)}`;
    fill(this.#position, total ? span : "No record matches.");
    for (const control of this.#newer) control.disabled = skip === 0;
    for (const control of this.#older) control.disabled = skip + perPage >= total;

    this.#top = found instanceof Error ? 0 : (found[0]?.seq ?? 0);
    const address = new URL(location.href);
    const page = Math.floor(skip / perPage) + 1;
    for (const [name, value] of Object.entries({ ...filter, page: page > 1 ? String(page) : "" })) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    keepInHistory({ journalTop: this.#top }, address);
  }

  async #download() {
    const status = this.#downloading;
    if (!this.#rows || status.ariaBusy === "true") return;
    status.ariaBusy = "true";
    try {
      const { journalCSV } = await import("./csv.js");
      const parts = await journalCSV(this.#rows, this.#filter, (share) =>
        fill(status, `Gathering rows: ${Math.round(100 * share)}%`),
      );
      save(`sealbook-${this.#folder.desk.slice(0, 10)}-journal.csv`, "text/csv", parts);
      fill(status);
    } catch (error) {
      fill(status, `No file was saved. ${messageOf(error)}`);
    }
    status.ariaBusy = "false";
  }
}
