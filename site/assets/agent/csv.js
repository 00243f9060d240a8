// The journal as a spreadsheet.

import { statesResults } from "../lib/desk.js";
import { listedAsSealed } from "../lib/folder.js";

/** @import { Row } from "../../types.js" */
/** @import { Filter, Rows } from "./rows.js" */

/** @typedef {Record<string, (row: Row, rows: Rows) => unknown>} Columns */

/** @type {Columns} */
const tradingColumns = {
  seq: (row) => row.seq,
  time_utc: (row) => row.at,
  mode: (row) => row.mode,
  outcome: (row) => row.outcome,
  side: (row) => row.side,
  asset: (row) => row.symbol,
  amount_in: (row) => row.amountIn,
  unit: (row) => row.unit,
  traded_on_chain: (row) => row.traded === true,
  operator_value_usdg: (row) => row.valueUsdg,
  advisor: (row) => row.advisor,
  headline: (row) => row.headline,
  sealed: (row, { summary }) => listedAsSealed(summary, row.seq),
  fingerprint: (row) => row.fingerprint,
  snapshot_sha256: (row) => row.snapshot,
  url: (row, { folder }) => new URL(folder.link(row.seq), location.href),
};

/** @type {Columns} */
const generalColumns = {
  seq: tradingColumns.seq,
  time_utc: tradingColumns.time_utc,
  kind: (row) => row.outcome,
  title: (row) => row.headline,
  model: (row) => row.model,
  withheld: (row) => row.withheld === true,
  follows: (row) => row.follows,
  sealed: tradingColumns.sealed,
  fingerprint: tradingColumns.fingerprint,
  url: tradingColumns.url,
  revealed: (row) => row.revealed === true,
  http_status: (row) => row.httpStatus,
  ending: (row) => row.ending,
};

/**
 * A spreadsheet runs a cell that starts like a formula, quoted or not, unless an apostrophe comes first.
 * One set up for semicolons or tabs also starts a cell after each of those, and after a line break.
 * @param {unknown} value
 */
function cell(value) {
  const text = String(value ?? "")
    .replace(/[\p{Cc}\u2028\u2029]/gu, " ")
    .replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {unknown[]} values */
const line = (values) => `${values.map(cell).join(",")}\r\n`;

/**
 * Every row that passes the filter, oldest first.
 * @param {Rows} rows
 * @param {Filter} filter
 * @param {(share: number) => void} onProgress
 * @returns {Promise<string[]>} the file, in parts
 */
export async function journalCSV(rows, filter, onProgress) {
  const columns = statesResults(rows.summary) ? tradingColumns : generalColumns;
  const files = rows.counts(filter).flatMap((n, file) => (n > 0 ? [file] : []));
  // The byte order mark makes Excel read UTF-8.
  const parts = [`\ufeff${line(Object.keys(columns))}`];
  const together = 6;
  for (let i = 0; i < files.length; i += together) {
    onProgress(i / files.length);
    const found = await Promise.all(files.slice(i, i + together).map((file) => rows.inFile(file, filter)));
    const lines = found.flat().map((row) => line(Object.values(columns).map((column) => column(row, rows))));
    parts.push(lines.join(""));
  }
  return parts;
}
