// For the reader who wants more than a verdict: the bytes, the files, the commands, and a copy to spoil.

import { Run } from "../check/run.js";
import { verifier } from "../check/verifier.js";
import { asText } from "../lib/data.js";
import { fill, h, save } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { button, fold, hexLine, messageOf, note, verbatim } from "../lib/parts.js";
import { Store } from "../lib/state.js";
import { commandsPart } from "./commands.js";

/** @import { Report } from "../../verifier/sealbook.js" */
/** @import { Shown, Unchecked } from "../../types.js" */
/** @import { Memory } from "../check/memory.js" */
/** @import { RPCChoice } from "../check/rpc.js" */
/** @import { Folder } from "../lib/folder.js" */

/**
 * @typedef {object} Subject a published record, and what the page knows of it
 * @property {Folder} folder
 * @property {number} seq
 * @property {Unchecked} record
 * @property {Shown & { record: Uint8Array }} shown
 * @property {RPCChoice} rpc
 * @property {string | undefined} siteRpc the RPC that the site offers
 * @property {Memory} memory
 * @property {() => Report | null} report the latest
 */

/** @param {Subject} subject */
async function exactBytes({ shown, record }) {
  const sealbook = await verifier();
  const fingerprint = await sealbook.hash(shown.record).catch((error) => new Error(messageOf(error)));
  if (fingerprint instanceof Error) {
    return [
      note("These bytes, as published, have no fingerprint. ", fingerprint.message),
      verbatim("The bytes", asText(shown.record)),
    ];
  }
  const bytes = await sealbook.canon(shown.record);
  return [
    note(
      `These ${count(bytes.length)} bytes are the record, in format version ${record.schemaVersion}. Their Keccak-256 hash is its fingerprint:`,
    ),
    hexLine(fingerprint, "the fingerprint"),
    verbatim("The record’s bytes", asText(bytes)),
  ];
}

/** @param {Subject} subject */
function downloads({ folder, seq, shown, record }) {
  const status = h("p", { class: "note", role: "status" });
  const name = (/** @type {string} */ kind) => `${kind}-${folder.desk.slice(0, 10)}-${seq}.json`;
  const json = "application/json";
  async function proof() {
    fill(status, "Gathering the proof…");
    try {
      save(name("proof"), json, [await (await verifier()).proof(folder.page(seq), { shown })]);
      fill(status);
    } catch (error) {
      fill(status, `No proof was saved. ${messageOf(error)}`);
    }
  }
  const { snapshot } = shown;
  return [
    note(
      "The proof is one file with the record, its way to the seal and the files that it names, except any that is withheld or too large. It can be checked even after this site is gone.",
    ),
    h(
      "div",
      { class: "buttons" },
      button("Download the proof", proof),
      button("Download this record", () => save(name("record"), json, [shown.record])),
      snapshot && button("Download the snapshot", () => save(`${record.snapshot.sha256}.json`, json, [snapshot])),
    ),
    status,
  ];
}

/** @param {Subject} subject */
function editor({ folder, seq, shown, record, rpc, memory }) {
  const original = record ? JSON.stringify(record, null, 2) : asText(shown.record);
  const store = new Store({ copy: /** @type {import("../check/run.js").Outcome<Report> | null} */ (null) });
  const run = new Run({ store, rpc, memory }, "copy", {
    job: (sealbook, watch) =>
      sealbook.verify(folder.page(seq), {
        ...watch,
        shown: { ...shown, record: new TextEncoder().encode(text.value) },
      }),
    describe: ({ verdict }) => ({
      beside: h(
        "p",
        null,
        "This verdict is for your copy, not for the published record.",
        verdict === "unsealed" && " Until there is a seal, a change can go unnoticed.",
      ),
    }),
  });
  const text = h("textarea", {
    id: "copy",
    class: "editor",
    spellcheck: "false",
    autocapitalize: "off",
  });
  const changed = h("p", { class: "note", role: "status" });
  text.value = original;
  text.addEventListener("input", () => run.settle());

  function spoil() {
    // The last digit of an amount, or else of the date.
    const found =
      /"(totalUsdg|amountIn)": "[\d.]*\d/.exec(original) ?? /"(decidedAt|createdAt)": "[^"]*\d/.exec(original);
    if (!found) return text.focus();
    const at = found.index + found[0].length - 1;
    const digit = (Number(original[at]) + 1) % 10;
    text.value = original.slice(0, at) + digit + original.slice(at + 1);
    fill(changed, `The last digit of ${found[1]} is now ${digit}, not ${original[at]}.`);
    return run.start();
  }
  function reset() {
    text.value = original;
    fill(changed);
    run.settle();
  }
  return [
    note(
      "Change anything here, however small, and it is no longer the record that was sealed. Nothing leaves your browser.",
    ),
    h("div", { class: "field" }, h("label", { for: "copy" }, "Your copy of the record"), text),
    h(
      "div",
      { class: "buttons" },
      button("Check my copy", run.start),
      button("Change one digit for me", spoil),
      button("Undo my changes", reset),
    ),
    changed,
    run.element,
  ];
}

/**
 * @param {Element} section
 * @param {Subject} subject
 * @returns {() => void} to be called at once, and when there is a new report
 */
export function tools(section, subject) {
  const terminal = h("div", { id: "commands", class: "stack" });
  let refreshes = 0;
  async function refresh() {
    const mine = ++refreshes;
    const commands = await commandsPart(subject);
    if (mine === refreshes) fill(terminal, commands);
  }
  subject.rpc.onChange(refresh);
  fill(
    section,
    h("h2", null, "See for yourself"),
    fold("Edit a copy and watch it fail", () => editor(subject)),
    fold("The exact bytes", () => exactBytes(subject)),
    fold("Download the record or its proof", downloads(subject)),
    fold("Check from a terminal, without this page", terminal),
  );
  return refresh;
}
