// What the verifier page shows for all that it was last given.

import { verdictIcons } from "../check/report.js";
import { h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { icon, note, table, tag } from "../lib/parts.js";

/** @import { Verdict } from "../../verifier/sealbook.js" */
/** @import { Child } from "../lib/dom.js" */

/**
 * @typedef {object} VerifierState
 * @property {File[]} files none when text was given
 * @property {Child[] | null} contents what was found for each file, or for the text; null while that is looked up
 * @property {(Verdict | null | undefined)[]} verdicts of each file
 */

/** @param {Verdict | null | undefined} verdict */
const verdictTag = (verdict) =>
  verdict
    ? h("span", { class: `tag standing ${verdict}` }, icon(verdictIcons[verdict]), capital(verdict))
    : tag("No verdict");

/**
 * With several files, one green card at the top must not seem to speak for the rest.
 * @param {Pick<VerifierState, "files" | "verdicts">} state
 */
export function tally({ files, verdicts }) {
  if (files.length < 2) return null;
  const verified = verdicts.filter((verdict) => verdict === "verified").length;
  const rows = files.map((file, i) => [h("a", { href: `#file-${i}` }, file.name), verdictTag(verdicts[i])]);
  return h(
    "section",
    { class: "card stack" },
    h("h2", null, `${verified} of ${files.length} files verified`),
    table("The verdict on each file", ["File", "Verdict"], rows),
  );
}

/** @param {Pick<VerifierState, "files" | "contents">} state */
export function results({ files, contents }) {
  if (!contents) return note("Looking…");
  return contents.map((content, i) =>
    h(
      "div",
      { id: `file-${i}`, class: "stack" },
      files[i] && note("Your file: ", h("strong", null, files[i].name)),
      content,
    ),
  );
}
