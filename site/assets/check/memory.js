// The newest record of each desk that this reader has verified. A record commits to all before it,
// so a site that later shows another in its place has rewritten its history.

import { asDesk, asObject, asText, thisSite } from "../lib/data.js";
import { fill, h, save } from "../lib/dom.js";
import { moment, plural } from "../lib/format.js";
import { button, icon, notice } from "../lib/parts.js";
import { verifier } from "./verifier.js";

/** @import { Head } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @typedef {{ seq: number, fingerprint: string, text: string, at: string }} Remembered */

// Sites under one origin share their storage.
const prefix = `sealbook:verified:${thisSite.pathname}`;

/** @param {Folder} folder */
const keyOf = ({ elsewhere, site, desk }) => (elsewhere ? `sealbook:verified:${site}` : prefix) + desk;

/** @returns {Storage | null} null where the browser keeps nothing for this site */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

export const rememberedDesks = () =>
  Object.keys(storage() ?? {}).flatMap((key) => (key.startsWith(`${prefix}0x`) ? [key.slice(prefix.length)] : []));

/**
 * @param {Folder} folder
 * @returns {Remembered | null}
 */
function recall(folder) {
  try {
    const kept = JSON.parse(storage()?.getItem(keyOf(folder)) ?? "null");
    return Number.isSafeInteger(kept?.seq) ? kept : null;
  } catch {
    return null;
  }
}

/**
 * How the site's record compares with the one that the reader verified. Only another record in its place is a
 * contradiction: an old copy, a stale file, a refusal and a holding page all merely lack it.
 * @param {Folder} folder
 * @param {Head | null} head
 * @param {Remembered} kept
 * @param {Uint8Array} [drawn] that record's bytes, if the page already has them
 * @returns {Promise<"same" | "different" | "absent">}
 */
async function compare(folder, head, kept, drawn) {
  if (!head || head.records < kept.seq) return "absent";
  const bytes = drawn ?? (await folder.record(kept.seq).catch(() => null));
  if (!bytes || asDesk(asObject(bytes)?.desk) !== folder.desk) return "absent";
  if (asText(bytes) === kept.text) return "same";
  // The same record may be saved another way, which only the verifier can tell.
  const fingerprint = await (await verifier()).hash(bytes).catch((error) => {
    if (!["InputError", "InvalidRecordError", "NewerVersionError"].includes(error.name)) throw error;
  });
  return fingerprint === kept.fingerprint ? "same" : "different";
}

export class Memory {
  /** Holds the warning, if there is one to give. */
  warning = h("div", { id: "contradiction", class: "stack" });
  /** Holds a line saying what is remembered, while the site agrees with it. */
  assurance = h("div", { id: "remembered", class: "stack" });
  #folder;
  /** @type {Promise<boolean>} whether a newer record may take the place of the one kept */
  #agrees;

  /**
   * @param {Folder} folder
   * @param {Head | null} head
   * @param {{ seq: number, bytes?: Uint8Array }} [drawn] the record that the page shows
   */
  constructor(folder, head, drawn) {
    this.#folder = folder;
    this.#agrees = this.#compare(head, drawn).catch(() => false);
  }

  /**
   * @param {Head | null} head
   * @param {{ seq: number, bytes?: Uint8Array }} [drawn]
   */
  async #compare(head, drawn) {
    const kept = recall(this.#folder);
    if (!kept) return true;
    const found = await compare(this.#folder, head, kept, drawn?.seq === kept.seq ? drawn.bytes : undefined);
    if (found === "same") this.#assure(kept);
    else if (found === "different") this.#accuse(kept);
    else this.#noteAbsence(kept, head);
    return found === "same";
  }

  /** @param {Remembered} kept */
  #assure({ seq, at }) {
    const link = h("a", { href: this.#folder.link(seq) }, `record ${seq}`);
    const text = h(
      "span",
      null,
      "You verified ",
      link,
      ` on ${moment(at)}. This browser will warn you if the site shows another record in its place.`,
    );
    fill(this.assurance, h("p", { class: "note marked" }, icon("tick"), text));
  }

  /** @param {Remembered} kept */
  #accuse(kept) {
    const account = [
      `On ${moment(kept.at)} you verified record ${kept.seq}, with the fingerprint `,
      h("code", null, kept.fingerprint),
      ". This site now shows a different record in its place.",
    ];
    this.#warn(kept, "bad", "This site contradicts what you verified earlier.", account);
  }

  /**
   * @param {Remembered} kept
   * @param {Head | null} head
   */
  #noteAbsence(kept, head) {
    const behind = head && head.records < kept.seq;
    this.#warn(kept, "warn", `Record ${kept.seq}, which you verified on ${moment(kept.at)}, is not here now.`, [
      behind
        ? `This copy ends after ${plural(head.records, "record")}, so it is probably an older one. `
        : "The site may be down, or in the middle of an upload. ",
      "That is no sign of a change. If the record stays away, your browser still has it.",
    ]);
  }

  /**
   * @param {Remembered} kept
   * @param {"warn" | "bad"} tone
   * @param {string} title
   * @param {import("../lib/dom.js").Child} account
   */
  #warn({ seq, text }, tone, title, account) {
    const forget = () => {
      storage()?.removeItem(keyOf(this.#folder));
      this.#agrees = Promise.resolve(true);
      fill(this.warning);
    };
    const keep = () => save(`record-${seq}.json`, "application/json", [text]);
    const choices = [button("Save the record that I verified", keep, "small"), button("Forget it", forget, "small")];
    fill(
      this.warning,
      notice(
        tone,
        h("p", null, h("strong", null, title)),
        h("p", null, account),
        h("div", { class: "buttons" }, choices),
      ),
    );
  }

  /**
   * Keeps a verified record, unless a newer one is kept or the site does not agree with the one kept.
   * @param {number} seq
   * @param {string} fingerprint
   * @param {Uint8Array} bytes
   */
  async remember(seq, fingerprint, bytes) {
    if (!(await this.#agrees) || (recall(this.#folder)?.seq ?? 0) > seq) return;
    const kept = { seq, fingerprint, text: asText(bytes), at: new Date().toISOString() };
    try {
      storage()?.setItem(keyOf(this.#folder), JSON.stringify(kept));
    } catch {
      // Storage is full or turned off, and the page promises nothing.
    }
    if (recall(this.#folder)?.at === kept.at) this.#assure(kept);
  }
}
