// The journal: every record, newest first, paged and filtered. The filter and the page are kept in the address.

import { statesResults } from "../lib/desk.js";
import { fill, h, save } from "../lib/dom.js";
import { count, longDay } from "../lib/format.js";
import { cameBack, keepInHistory } from "../lib/page.js";
import { button, icon, messageOf, note, notice } from "../lib/parts.js";
import { Store } from "../lib/state.js";
import { outcomeOf, sealMeaning } from "../lib/words.js";
import { runEntry } from "./entry.js";
import { Rows } from "./rows.js";
import { endOf, headOf } from "./runs.js";

/** @import { Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Run } from "./runs.js" */

/**
 * One page of the journal.
 * @typedef {object} Listing
 * @property {Rows} rows
 * @property {Run[]} lines
 * @property {number} skip how many lines that pass the filter are newer than these
 * @property {number} total
 * @property {boolean} folded
 */

/** @typedef {{ listing: Listing | null, problem: string | null }} JournalState */

const perPage = 20;

/** @param {Listing} listing */
function byDay({ rows: { folder, summary }, lines }) {
  /** @type {{ day: string, lines: Run[] }[]} */
  const days = [];
  for (const run of lines) {
    const { at } = headOf(run);
    const day = at ? longDay(at) : "Records";
    if (days.at(-1)?.day !== day) days.push({ day, lines: [] });
    days.at(-1)?.lines.push(run);
  }
  return days.map((group) => [
    h("h3", { class: "day" }, group.day),
    h(
      "ol",
      { class: "entries" },
      group.lines.map((run) => runEntry(folder, summary, run)),
    ),
  ]);
}

/** @param {Listing} listing */
function position({ skip, total, folded }) {
  if (total === 0) return "No record matches.";
  if (folded) return `Page ${count(Math.ceil(skip / perPage) + 1)} of ${count(Math.ceil(total / perPage))}`;
  return `${count(skip + 1)} to ${count(Math.min(total, skip + perPage))} of ${count(total)}`;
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
  #store = new Store(/** @type {JournalState} */ ({ listing: null, problem: null }));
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
  #filters = h("div", { class: "filters", onchange: () => this.#show(0) });
  #shows = 0;

  /** @param {Folder} folder */
  constructor(folder) {
    this.#folder = folder;
    this.#frame();
    this.#store.draw(this.#list, ["listing", "problem"], ({ listing, problem }) => [
      problem && notice("warn", problem),
      listing && byDay(listing),
    ]);
    this.#store.watch(["listing"], ({ listing }) => {
      fill(this.#position, listing && position(listing));
      for (const control of this.#newer) control.disabled = !listing?.skip;
      for (const control of this.#older) control.disabled = !listing || listing.skip + perPage >= listing.total;
    });
  }

  get #filter() {
    return { outcome: this.#outcome.value, asset: this.#asset.value };
  }

  get #skip() {
    return this.#store.state.listing?.skip ?? 0;
  }

  /** The first record shown, which holds the reader's place while newer ones arrive. */
  get #top() {
    const first = this.#store.state.listing?.lines[0];
    return first ? endOf(first).seq : 0;
  }

  /**
   * Draws the journal, or brings it up to date. If that fails, what is drawn stays.
   * @param {Summary} summary
   * @returns {Promise<boolean>} whether it could
   */
  async load(summary) {
    const before = this.#store.state.listing;
    try {
      const rows = await Rows.of(this.#folder, summary);
      if (before?.rows.index && !rows.index) return false;
      this.#offerFilters(rows);
      const top = before ? before.skip > 0 && this.#top : cameBack && history.state?.journalTop;
      const page = before ? 1 : Math.floor(Number(new URLSearchParams(location.search).get("page"))) || 1;
      await this.#read(rows, top ? await rows.newerThan(this.#filter, top) : (page - 1) * perPage);
      return true;
    } catch (error) {
      if (!before) this.#store.set({ problem: messageOf(error) });
      return false;
    }
  }

  /** @param {Rows} rows */
  #offerFilters(rows) {
    const query = new URLSearchParams(location.search);
    const { outcomes, assets } = rows.choices();
    const trading = statesResults(rows.summary);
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
    if (!rows.index || this.#filters.hasChildNodes()) return;
    const field = (/** @type {HTMLElement} */ menu, /** @type {string} */ label) =>
      h("div", { class: "field" }, h("label", { for: menu.id }, label), menu);
    fill(
      this.#filters,
      field(this.#outcome, trading ? "Outcome" : "Kind"),
      trading && field(this.#asset, "Asset"),
      button("Download CSV", () => this.#download()),
    );
  }

  #frame() {
    fill(
      this.element,
      h(
        "div",
        { class: "journal-head" },
        h("h2", null, "Journal"),
        h("a", { id: "feed", class: "button small", href: this.#folder.feed().href }, icon("feed"), "Atom feed"),
      ),
      this.#filters,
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

  /** @param {number} wanted how many lines to pass over */
  async #show(wanted) {
    const rows = this.#store.state.listing?.rows;
    if (rows) await this.#read(rows, wanted).catch((error) => this.#store.set({ problem: messageOf(error) }));
  }

  /**
   * @param {Rows} rows
   * @param {number} wanted
   */
  async #read(rows, wanted) {
    const [filter, mine] = [this.#filter, ++this.#shows];
    const total = rows.lineCounts(filter).reduce((sum, n) => sum + n, 0);
    const skip = Math.max(0, wanted < total ? wanted : Math.floor((total - 1) / perPage) * perPage);
    const lines = await rows.slice(filter, skip, perPage);
    if (mine !== this.#shows) return;
    this.#store.set({ listing: { rows, lines, skip, total, folded: rows.folds(filter) }, problem: null });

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
    const rows = this.#store.state.listing?.rows;
    if (!rows || status.ariaBusy === "true") return;
    status.ariaBusy = "true";
    try {
      const { journalCSV } = await import("./csv.js");
      const parts = await journalCSV(rows, this.#filter, (share) =>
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
