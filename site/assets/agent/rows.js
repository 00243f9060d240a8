// Finds the journal's rows that pass a filter, fetching only the files that hold some.

import { fileOf } from "../lib/folder.js";
import { paths, perFile } from "../lib/formats.js";
import { endOf, runsOf } from "./runs.js";

/** @import { JournalIndex, Row, Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Run } from "./runs.js" */
/** @typedef {{ outcome: string, asset: string }} Filter an empty member lets everything through */

export class Rows {
  /**
   * @param {Folder} folder
   * @param {Summary} summary
   * @param {JournalIndex | null} index
   * @param {number[]} [runs] how many there are in each file
   */
  constructor(folder, summary, index, runs) {
    this.runs = runs;
    this.folder = folder;
    this.summary = summary;
    this.index = index;
  }

  /**
   * @param {Folder} folder
   * @param {Summary} summary
   */
  static async of(folder, summary) {
    const { pages, runs } = (await folder.json(paths.journalIndex)) ?? {};
    return new Rows(folder, summary, Array.isArray(pages) ? pages : null, Array.isArray(runs) ? runs : undefined);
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
    const { records } = this.summary;
    // A folder published without a journal still gets a link to each decision.
    /** @type {Row[] | null} */
    const rows = this.index
      ? await this.folder.rows(file)
      : Array.from({ length: perFile }, (_, i) => ({ seq: file * perFile + i + 1 }));
    if (!rows) throw new Error(`Part ${file} of the journal is missing from this site.`);
    return rows.filter(
      (row) => row.seq <= records && (!outcome || row.outcome === outcome) && (!asset || row.symbol === asset),
    );
  }

  /**
   * Whether runs are folded. Under a filter, each record has its own line.
   * @param {Filter} filter
   */
  folds({ outcome, asset }) {
    return Boolean(this.runs) && !outcome && !asset;
  }

  /**
   * How many lines each file has.
   * @param {Filter} filter
   */
  lineCounts(filter) {
    return this.counts(filter).map((n, file) => (this.folds(filter) ? Math.min(n, this.runs?.[file] ?? n) : n));
  }

  /**
   * @param {Row[]} rows
   * @param {Filter} filter
   * @returns {Run[]} newest first
   */
  #lines(rows, filter) {
    return (this.folds(filter) ? runsOf(rows) : rows.map((row) => [row])).sort((a, b) => endOf(b).seq - endOf(a).seq);
  }

  /**
   * How many lines are newer than a record.
   * @param {Filter} filter
   * @param {number} seq
   */
  async newerThan(filter, seq) {
    const inLaterFiles = this.lineCounts(filter).reduce((sum, n, file) => (file > fileOf(seq) ? sum + n : sum), 0);
    const lines = this.#lines(await this.inFile(fileOf(seq), filter), filter);
    return inLaterFiles + lines.filter((run) => endOf(run).seq > seq).length;
  }

  /**
   * Lines, newest first. A run that spans files counts as one in each, and is joined where its parts share a page.
   * @param {Filter} filter
   * @param {number} skip
   * @param {number} limit
   */
  async slice(filter, skip, limit) {
    const wanted = [];
    let newer = 0;
    for (const [file, n] of [...this.lineCounts(filter).entries()].reverse()) {
      const [from, to] = [Math.max(0, skip - newer), Math.min(n, skip + limit - newer)];
      if (from < to) wanted.push(this.inFile(file, filter).then((rows) => this.#lines(rows, filter).slice(from, to)));
      newer += n;
    }
    return this.#lines((await Promise.all(wanted)).flat(2), filter);
  }
}
