// Finds the record that a transaction seals, in a site's lists of seals.

import { fileOf } from "../lib/folder.js";
import { inAnyDesk } from "./find.js";

/**
 * @param {URL} site
 * @param {string} txHash in lower case
 * @returns what the site says, which only a check of that record confirms
 */
export const findTransaction = (site, txHash) =>
  inAnyDesk(site, async (folder) => {
    const head = await folder.head();
    for (let file = fileOf(head?.seals ?? 0); file >= 0; file--) {
      const seals = await folder.seals(file);
      if (!seals) break;
      const listed = seals.filter((seal) => String(seal?.txHash).toLowerCase() === txHash);
      if (listed.length === 0) continue;
      /** @type {number | undefined} */
      const seq = listed.find((seal) => Number.isSafeInteger(seal.recordSeq) && seal.recordSeq > 0)?.recordSeq;
      return { folder, seq };
    }
    return null;
  });
