// Keeps an open page up to date.

/** @import { Summary } from "../../types.js" */
/** @import { Memory } from "../check/memory.js" */
/** @import { Folder } from "./folder.js" */

/**
 * Calls `refresh` now and then while the page can be seen, and at once when the reader returns to it.
 * A refresh that fails leaves the page as it is.
 * @param {() => Promise<unknown>} refresh
 * @param {number} [seconds]
 * @returns {() => void} ends it
 */
export function keepFresh(refresh, seconds = 15) {
  let busy = false;
  async function run() {
    if (busy || document.hidden) return;
    busy = true;
    await refresh().catch(() => {});
    busy = false;
  }
  const timer = setInterval(run, seconds * 1000);
  document.addEventListener("visibilitychange", run);
  return () => {
    clearInterval(timer);
    document.removeEventListener("visibilitychange", run);
  };
}

/**
 * Has the parts of a page that say how long ago something was drawn again as time passes.
 * @param {{ set(changes: { minute: number }): void }} store
 */
export const keepTime = (store) => keepFresh(async () => store.set({ minute: Math.floor(Date.now() / 60_000) }));

/**
 * Follows a desk for as long as an element is on the page. Each summary that is read is held against the reader's
 * memory. One that is older or barer than the page's is then passed over.
 * @param {Element} element
 * @param {Folder} folder
 * @param {Memory} memory
 * @param {Summary | null} known
 * @param {object} page
 * @param {boolean} [page.drawn] whether all that goes with the known summary could be read
 * @param {(summary: Summary) => boolean | Promise<boolean>} page.onChange says the same, and is called again if not
 */
export function follow(element, folder, memory, known, { drawn = true, onChange }) {
  const end = keepFresh(async () => {
    if (!element.isConnected) return end();
    const summary = await folder.summary();
    memory.consult(summary);
    if (!summary || (drawn && JSON.stringify(summary) === JSON.stringify(known))) return;
    if (known && (summary.records < known.records || (summary.bare && !known.bare))) return;
    drawn = await onChange(summary);
    known = summary;
  });
}
