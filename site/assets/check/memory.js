// The newest record of each desk that this reader has verified. A record commits to all before it,
// so a site that later shows another in its place has rewritten its history.

import { absolute, asText, decisionLink, readRecord, readRow } from "../lib/data.js";
import { fill, h, save } from "../lib/dom.js";
import { moment, plural } from "../lib/format.js";
import { button, icon, notice } from "../lib/parts.js";
import { verifier } from "./verifier.js";

/** @import { Head } from "../../types.js" */
/** @typedef {{ seq: number, fingerprint: string, text: string, at: string }} Remembered */

// Sites under one origin share their storage.
const prefix = `sealbook:verified:${absolute(".").pathname}`;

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
 * @param {string} desk
 * @returns {Remembered | null}
 */
function recall(desk) {
  try {
    const kept = JSON.parse(storage()?.getItem(prefix + desk) ?? "null");
    return Number.isSafeInteger(kept?.seq) ? kept : null;
  } catch {
    return null;
  }
}

/**
 * How the site now departs from what the reader verified.
 * @param {string} desk
 * @param {Head | null} head
 * @param {Remembered} kept
 * @param {Uint8Array} [drawn] that record's bytes, if the page already has them
 * @returns {Promise<string | null>}
 */
async function contradiction(desk, head, kept, drawn) {
  if (!head) return "This site no longer publishes that agent.";
  if (head.records < kept.seq) {
    return `This site now has only ${plural(head.records, "decision")}: it is an old copy, or its history has been cut short.`;
  }
  const bytes = drawn ?? (await readRecord(desk, kept.seq, await readRow(desk, kept.seq)));
  if (!bytes) return "This site no longer serves that record.";
  if (asText(bytes) === kept.text) return null;
  // The same record may be saved another way, which only the verifier can tell.
  const fingerprint = await (await verifier()).hash(bytes).catch(() => null);
  return fingerprint === kept.fingerprint ? null : "This site now shows a different record in its place.";
}

export class Memory {
  /** Holds the warning, if there is one to give. */
  warning = h("div", { id: "contradiction", class: "stack" });
  /** Holds a line saying what is remembered, while the site agrees with it. */
  assurance = h("div", { id: "remembered", class: "stack" });
  #desk;
  /** @type {Promise<boolean>} whether a newer record may take the place of the one kept */
  #agrees;

  /**
   * @param {string} desk
   * @param {Head | null} head
   * @param {{ seq: number, bytes?: Uint8Array }} [drawn] the record that the page shows
   */
  constructor(desk, head, drawn) {
    this.#desk = desk;
    this.#agrees = this.#compare(head, drawn).catch(() => false);
  }

  /**
   * @param {Head | null} head
   * @param {{ seq: number, bytes?: Uint8Array }} [drawn]
   */
  async #compare(head, drawn) {
    const kept = recall(this.#desk);
    if (!kept) return true;
    const found = await contradiction(this.#desk, head, kept, drawn?.seq === kept.seq ? drawn.bytes : undefined);
    if (found) this.#warn(kept, found);
    else this.#assure(kept);
    return !found;
  }

  /** @param {Remembered} kept */
  #assure({ seq, at }) {
    const link = h("a", { href: decisionLink(this.#desk, seq) }, `decision ${seq}`);
    const text = h(
      "span",
      null,
      "You verified ",
      link,
      ` on ${moment(at)}. This browser will warn you if the site ever shows it differently.`,
    );
    fill(this.assurance, h("p", { class: "note marked" }, icon("tick"), text));
  }

  /**
   * @param {Remembered} kept
   * @param {string} found
   */
  #warn({ seq, at, fingerprint, text }, found) {
    const forget = () => {
      storage()?.removeItem(prefix + this.#desk);
      this.#agrees = Promise.resolve(true);
      fill(this.warning);
    };
    fill(
      this.warning,
      notice(
        "bad",
        h("p", null, h("strong", null, "This site contradicts what you verified earlier.")),
        h(
          "p",
          null,
          `On ${moment(at)} you verified decision ${seq}, with the fingerprint `,
          h("code", null, fingerprint),
          `. ${found}`,
        ),
        h(
          "div",
          { class: "buttons" },
          button(
            "Save the record that I verified",
            () => save(`record-${seq}.json`, "application/json", [text]),
            "small",
          ),
          button("Forget it", forget, "small"),
        ),
      ),
    );
  }

  /**
   * Keeps a verified record, unless a newer one is kept or the one kept is evidence against the site.
   * @param {number} seq
   * @param {string} fingerprint
   * @param {Uint8Array} bytes
   */
  async remember(seq, fingerprint, bytes) {
    if (!(await this.#agrees) || (recall(this.#desk)?.seq ?? 0) > seq) return;
    const kept = { seq, fingerprint, text: asText(bytes), at: new Date().toISOString() };
    try {
      storage()?.setItem(prefix + this.#desk, JSON.stringify(kept));
    } catch {
      // Storage is full or turned off, and the page promises nothing.
    }
    if (recall(this.#desk)?.at === kept.at) this.#assure(kept);
  }
}
