// A record has an envelope, which is alike in every version, and a body. This draws the envelope, and picks the
// module that knows the body.

import { asObject } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { guarded } from "../lib/parts.js";
import { dateOf, traitsOf } from "../lib/words.js";
import { trading } from "./trading/body.js";

/** @import { Report } from "../../verifier/sealbook.js" */
/** @import { Shown, Unchecked } from "../../types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Folder } from "../lib/folder.js" */

/**
 * What the pages need from each kind of body.
 * @typedef {object} Body
 * @property {string} noun what such a record is called
 * @property {(folder: Folder | null, record: Unchecked, own: Shown) => Promise<Shown>} readFiles the files that
 *   the record names, with the reader's own in place of the folder's
 * @property {(record: Unchecked, report: Report | null) => string} title
 * @property {(record: Unchecked) => Child | Promise<Child>} lead
 * @property {(record: Unchecked) => Child} tags
 * @property {(decision: Decision) => { parts: StoryPart[], update: (report: Report | null) => void }} story
 */

/** @typedef {[title: string, draw: () => Child]} StoryPart */

/**
 * A record ready to be drawn. The bytes in `shown` are both drawn and checked, so a host cannot serve one thing for each.
 * @typedef {object} Decision
 * @property {Unchecked} record null when the bytes are no JSON object
 * @property {Shown} shown
 * @property {Body} body
 * @property {Child} lead
 * @property {Folder | null} folder where it is published, if that is known
 * @property {() => Child} [outcome] how a forecast came out, on a page that can score it
 * @property {Unchecked} [result] what the operator says came of it, which no fingerprint covers
 */

/**
 * @param {Unchecked} record
 * @param {Shown} shown what the reader has already; the rest is fetched from the folder, if there is one
 * @param {Folder | null} folder
 * @returns {Promise<Decision>}
 */
export async function openDecision(record, shown, folder) {
  const body = traitsOf(record?.schemaVersion).files ? (await import("./general/body.js")).general : trading;
  const [mandate, files, lead] = await Promise.all([
    // Only from version 1 does a record name its mandate.
    traitsOf(record?.schemaVersion).envelope ? folder?.mandate(record.mandate?.fingerprint).catch(() => null) : null,
    record && body.readFiles(folder, record, shown),
    record && body.lead(record),
  ]);
  return { record, shown: { mandate: mandate ?? undefined, ...shown, ...files }, body, lead, folder };
}

/**
 * @param {Folder} folder
 * @param {number} seq
 * @param {Shown} [shown] the reader's own files, which take the place of the folder's
 */
export async function readDecision(folder, seq, shown = {}) {
  const record = (await folder.record(seq)) ?? undefined;
  return openDecision(asObject(record), { record, ...shown }, folder);
}

/**
 * @param {Decision} decision
 * @param {Report | null} report
 * @param {string} otherwise the title of a record that is too odd to have its own
 */
export function titleOf({ record, body }, report, otherwise) {
  try {
    return body.title(record, report) || otherwise;
  } catch {
    return otherwise;
  }
}

/**
 * Anyone's agent may give a record of version 4 any date, so once its seal's time is known, that comes first.
 * @param {Unchecked} record
 * @param {Report | null} report
 */
function dateWords(record, report) {
  const date = moment(dateOf(record));
  if (traitsOf(record.schemaVersion).decision) return date;
  const sealedAt = report?.verdict === "verified" && report.sealedAt;
  return sealedAt ? `Sealed ${moment(sealedAt)} · the operator dates it ${date}` : `The operator dates it ${date}`;
}

/**
 * The lines under a record's title.
 * @param {Decision} decision
 * @param {Report | null} report
 * @param {Child} [standing] whether it is sealed or checked
 */
export const leadPart = ({ record, body, lead }, report, standing) =>
  record &&
  guarded(() => [
    lead && h("p", { class: "lead" }, lead),
    h(
      "p",
      { class: "tags" },
      h("span", { class: "note dateline" }, `${body.noun} ${record.seq} · ${dateWords(record, report)}`),
      body.tags(record),
      standing,
    ),
  ]);

/**
 * The record told in order, and the way to add what a check has found.
 * @param {Decision} decision
 */
export function storyPart(decision) {
  /** @type {(report: Report | null) => void} */
  let update = () => {};
  const element = guarded(() => {
    if (!decision.record) return null;
    const story = decision.body.story(decision);
    update = story.update;
    const sections = story.parts.map(([title, draw]) =>
      h("section", { class: "stack" }, h("h2", null, title), guarded(draw)),
    );
    update(null);
    return h("div", { class: "story" }, sections);
  });
  return { element, update };
}
