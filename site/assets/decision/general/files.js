// The files that a record of version 4 names: public, private and revealed, withheld, or missing.

import { asObject, asSHA256 } from "../../lib/data.js";
import { fill, h, save } from "../../lib/dom.js";
import { indented, plural } from "../../lib/format.js";
import { button, fold, hexLine, icon, note, notice, tag } from "../../lib/parts.js";
import { codeBlock } from "./text.js";

/** @import { Report } from "../../../verifier/sealbook.js" */
/** @import { Shown, Unchecked } from "../../../types.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Folder } from "../../lib/folder.js" */
/** @import { Decision } from "../record.js" */

/** @param {Unchecked} record */
const filesOf = (record) => /** @type {Unchecked[]} */ (Array.isArray(record.files) ? record.files : []);

/**
 * Fetches each file, and first the salt file that leads to a private one.
 * @param {Folder | null} folder
 * @param {Unchecked} record
 * @param {Shown} own
 * @returns {Promise<Shown>}
 */
export async function readBodies(folder, record, own) {
  const bodies = { ...own.bodies };
  /** @param {unknown} named */
  async function read(named) {
    const sha256 = asSHA256(named);
    const bytes = sha256 && (bodies[sha256] ?? (await folder?.body(sha256).catch(() => null)));
    if (bytes) bodies[sha256] = bytes;
    return bytes || null;
  }
  const files = filesOf(record).map(async (file) => {
    const first = await read(file?.sha256);
    return file?.salted ? read(asObject(first)?.sha256) : first;
  });
  return { files: await Promise.all(files), bodies };
}

/** @param {Uint8Array} bytes */
function decoded(bytes) {
  try {
    // As a stream, since an answer that was cut short may end inside a character.
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
  } catch {
    return null;
  }
}

export class NamedFile {
  #standing = h("div", { class: "file-standing stack" });
  #index;
  #decision;
  /** The hash of the content itself, which for a private file is known only once it is revealed. */
  #sha256;
  #bytes;
  #withheld;

  /** @param {Decision} decision */
  static all(decision) {
    return filesOf(decision.record).map((_, index) => new NamedFile(decision, index));
  }

  /**
   * @param {Decision} decision
   * @param {number} index in the record's files
   */
  constructor(decision, index) {
    const { name, sha256, salted } = decision.record.files[index];
    const body = (/** @type {unknown} */ hash) => decision.shown.bodies?.[asSHA256(hash) ?? ""];
    this.name = String(name);
    this.salted = Boolean(salted);
    this.#index = index;
    this.#decision = decision;
    this.#withheld = salted && !body(sha256);
    this.#sha256 = salted ? asObject(body(sha256))?.sha256 : sha256;
    this.#bytes = body(this.#sha256);
    /** Null unless the file is here and is text. */
    this.text = this.#bytes ? decoded(this.#bytes) : null;
  }

  /** @param {Child} [reading] the content in a form made for it; without one, it is shown as it is */
  view(reading) {
    const bytes = this.#bytes;
    if (!bytes) return this.#standing;
    const label = `The file “${this.name}”`;
    const plain =
      this.text === null
        ? note("This file is not text.")
        : this.text
          ? codeBlock(label, indented(this.text))
          : note("This file is empty.");
    return [
      this.#standing,
      reading || plain,
      fold(`The exact file: ${plural(bytes.length, "byte")}`, () => [
        note("Its SHA-256 should be:"),
        hexLine(this.#sha256, "the file’s hash"),
        this.text && codeBlock(`${label}, byte for byte`, this.text),
        button("Download the file", () => save(this.#sha256, "application/octet-stream", [bytes]), "small"),
      ]),
    ];
  }

  /** @param {Report | null} report */
  update(report) {
    const status = report?.files?.[this.#index]?.status;
    fill(this.#standing, this.#bytes ? this.#finding(status, report) : this.#absence(status));
  }

  /**
   * @param {string | undefined} status
   * @param {Report | null} report
   */
  #finding(status, report) {
    if (status === "changed") return notice("bad", "What follows is not the file that the record names.");
    if (report && status !== "matched")
      return notice("warn", "The check did not confirm what follows. It may not be the file that the record names.");
    return h(
      "p",
      { class: "tags" },
      this.salted && tag("A private file, now revealed", "accent"),
      status === "matched" && report?.verdict === "verified" && tag("The file that was sealed", "good"),
    );
  }

  /** @param {string | undefined} status */
  #absence(status) {
    if (status === "matched") return note("The check found this file, though the page did not. Load the page again.");
    if (!this.#withheld) {
      return this.#decision.folder
        ? notice(
            "warn",
            h("strong", null, "Missing. "),
            "The record names a file that should be published, and the site did not give it.",
          )
        : note("The record names a file that is not in what you gave.");
    }
    return h(
      "p",
      { class: "aside marked withheld" },
      icon("lock"),
      h(
        "span",
        null,
        h("strong", null, "Withheld. "),
        this.#decision.record.call?.heldCredential
          ? "The operator says that a file of this call held a secret key, and was not kept. The record has only its hash."
          : "The record holds only a hash of this file. If the operator reveals it, anyone can check that it is the same one.",
      ),
    );
  }
}
