// Finds the journal's rows that pass a filter, fetching only the files that hold some.

import { fileOf, perFile, readJSON, readRows } from "../lib/data.js";

/** @import { JournalIndex, Row, Summary } from "../../types.js" */
/** @typedef {{ outcome: string, asset: string }} Filter an empty member lets everything through */

export class Rows {
  /**
   * @param {Summary} summary
   * @param {JournalIndex | null} index
   */
  constructor(summary, index) {
    this.summary = summary;
    this.index = index;
  }

  /** @param {Summary} summary */
  static async of(summary) {
    const pages = (await readJSON(`${summary.desk}/journal/index.json`))?.pages;
    return new Rows(summary, Array.isArray(pages) ? pages : null);
  }

  /** The outcomes and the assets that occur. */
  choices() {
    const entries = (this.index ?? []).flatMap((file) => Object.entries(file));
    return {
      outcomes: [...new Set(entries.map(([outcome]) => outcome))].sort(),
      assets: [...new Set(entries.flatMap(([, assets]) => Object.keys(assets)))].filter(Boolean).sort(),
    };
  }

  /**
   * How many rows pass in each file.
   * @param {Filter} filter
   */
  counts({ outcome, asset }) {
    const { records } = this.summary;
    return Array.from({ length: fileOf(records) + 1 }, (_, file) => {
      if (!outcome && !asset) return Math.min(perFile, records - file * perFile);
      return Object.entries(this.index?.[file] ?? {})
        .filter(([name]) => !outcome || name === outcome)
        .flatMap(([, assets]) => Object.entries(assets))
        .reduce((sum, [symbol, n]) => (!asset || symbol === asset ? sum + n : sum), 0);
    });
  }

  /**
   * One file's rows that pass, oldest first.
   * @param {number} file
   * @param {Filter} filter
   * @returns {Promise<Row[]>}
   */
  async inFile(file, { outcome, asset }) {
    const { desk, records } = this.summary;
    // A folder published without a journal still gets a link to each decision.
    /** @type {Row[] | null} */
    const rows = this.index
      ? await readRows(desk, file)
      : Array.from({ length: perFile }, (_, i) => ({ seq: file * perFile + i + 1 }));
    if (!rows) throw new Error(`Part ${file} of the journal is missing from this site.`);
    return rows.filter(
      (row) => row.seq <= records && (!outcome || row.outcome === outcome) && (!asset || row.symbol === asset),
    );
  }

  /**
   * Rows that pass, newest first.
   * @param {Filter} filter
   * @param {number} skip
   * @param {number} limit
   */
  async slice(filter, skip, limit) {
    const wanted = [];
    let newer = 0;
    for (const [file, n] of [...this.counts(filter).entries()].reverse()) {
      const [from, to] = [Math.max(0, skip - newer), Math.min(n, skip + limit - newer)];
      if (from < to) wanted.push(this.inFile(file, filter).then((rows) => rows.reverse().slice(from, to)));
      newer += n;
    }
    return (await Promise.all(wanted)).flat();
  }
}
