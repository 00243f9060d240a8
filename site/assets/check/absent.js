// A page whose agent or record the site does not have.

import { follow } from "../lib/fresh.js";
import { Store } from "../lib/state.js";
import { Memory } from "./memory.js";

/** @import { Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Finding } from "./compare.js" */

/**
 * What the reader's memory has to say of a site that lacks what was asked for.
 * @param {Folder} folder
 * @param {Summary | null} summary
 */
export function absentWarning(folder, summary) {
  const memory = new Memory(new Store({ remembered: /** @type {Finding | null} */ (null) }), folder);
  memory.consult(summary);
  return { memory, warning: memory.warning("contradiction") };
}

/**
 * Loads the page again once the site has a record.
 * @param {Folder} folder
 * @param {Summary | null} summary
 * @param {number} seq
 * @returns {Element} what the reader's memory has to say meanwhile
 */
export function awaitRecord(folder, summary, seq) {
  const { memory, warning } = absentWarning(folder, summary);
  follow(warning, folder, memory, summary, {
    onChange({ records }) {
      if (seq <= records) location.reload();
      return true;
    },
  });
  return warning;
}
