// Finds the journal's rows that pass a filter, fetching only the files that hold some.

import { fileOf } from "../lib/folder.js";
import { paths, perFile } from "../lib/formats.js";

/** @import { JournalIndex, Row, Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @typedef {{ outcome: string, asset: string }} Filter an empty member lets everything through */

export class Rows {
  /**
   * @param {Folder} folder
   * @param {Summary} summary
   * @param {JournalIndex | null} index
   */
  constructor(folder, summary, index) {
    this.folder = folder;
    this.summary = summary;
    this.index = index;
  }

  /**
   * @param {Folder} folder
   * @param {Summary} summary
   */
  static async of(folder, summary) {
    const pages = (await folder.json(paths.journalIndex).catch(() => null))?.pages;
    return new Rows(folder, summary, Array.isArray(pages) ? pages : null);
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
   * How many rows that pass are newer than a record.
   * @param {Filter} filter
   * @param {number} seq
   */
  async newerThan(filter, seq) {
    const inLaterFiles = this.counts(filter).reduce((sum, n, file) => (file > fileOf(seq) ? sum + n : sum), 0);
    return inLaterFiles + (await this.inFile(fileOf(seq), filter)).filter((row) => row.seq > seq).length;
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
