// Reads the operator's word for the agent page.

import { asObject } from "../lib/data.js";
import { fileOf } from "../lib/folder.js";
import { paths } from "../lib/formats.js";

/** @import { Point, Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Published } from "./facts.js" */

/** @param {Summary} summary */
const moves = ({ seals, state, held }) => JSON.stringify([seals, state, held?.valuation?.cashUsdg]);

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {Published | null} before
 * @returns {Promise<{ published: Published, whole: boolean }>} it is not whole if a request failed
 */
export async function readPublished(folder, summary, before) {
  let whole = true;
  /** @type {<T>(reading: Promise<T>) => Promise<T | null>} */
  const tried = (reading) =>
    reading.catch(() => {
      whole = false;
      return null;
    });
  const record = async (/** @type {unknown} */ seq) =>
    typeof seq === "number" && seq > 0 ? asObject(await tried(folder.record(seq))) : null;
  async function chart() {
    const file = summary.valued && (await tried(folder.json(paths.chart)));
    /** @type {Point[]} */
    const points = Array.isArray(file?.points) ? file.points : [];
    const seq = points.findLast((point) => point?.tradeSeq)?.tradeSeq;
    const rows = seq ? await tried(folder.rows(fileOf(seq))) : null;
    return { points, latestTrade: rows?.find?.((row) => row?.seq === seq) ?? null };
  }

  const readingNewest = record(summary.records);
  const [newest, valued, charted, mandate] = await Promise.all([
    readingNewest,
    summary.valued?.seq === summary.records ? readingNewest : record(summary.valued?.seq),
    chart(),
    tried(folder.mandate(summary.mandates?.at?.(-1)?.fingerprint)),
  ]);
  const now = Date.now();
  const stateSeenAt = before && before.summary.state === summary.state ? before.stateSeenAt : now;
  const movedSeenAt = before && moves(before.summary) === moves(summary) ? before.movedSeenAt : now;
  return { published: { summary, newest, valued, ...charted, mandate, stateSeenAt, movedSeenAt }, whole };
}
