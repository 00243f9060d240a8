// The later records that follow this one up. A record cannot name them, so this is the site's word.

import { h } from "../lib/dom.js";
import { fileOf } from "../lib/folder.js";
import { paths } from "../lib/formats.js";
import { note } from "../lib/parts.js";

/** @import { Row, Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {number} seq
 * @returns {Promise<Row[]>}
 */
export async function readFollowers(folder, { records }, seq) {
  const file = fileOf(seq);
  const index = file < fileOf(records) ? await folder.json(paths.journalIndex) : null;
  const files = [file, ...(index?.followedIn?.[file] ?? [])];
  const rows = (await Promise.all(files.map((one) => folder.rows(one)))).flatMap((found) => found ?? []);
  return rows.filter((row) => row?.follows === seq && row.seq <= records);
}

/**
 * @param {Folder} folder
 * @param {Row[]} rows
 */
export const followersPart = (folder, rows) =>
  rows.length > 0 && [
    h("h2", null, "What follows it"),
    h(
      "ul",
      { class: "bullets" },
      rows.map(({ seq, headline }) =>
        h("li", null, h("a", { href: folder.link(seq) }, `Record ${seq}`), headline && [": ", headline]),
      ),
    ),
    note("This list is the site’s own. A check of this record does not cover it."),
  ];
