// Keeps an open page up to date.

/** @import { Summary } from "../../types.js" */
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
 * Tells of each change to a desk's summary, for as long as an element is on the page. An older copy is passed over.
 * @param {Element} element
 * @param {Folder} folder
 * @param {Summary | null} known
 * @param {(summary: Summary) => unknown} onChange
 */
export function follow(element, folder, known, onChange) {
  const end = keepFresh(async () => {
    if (!element.isConnected) return end();
    const summary = await folder.summary();
    if (!summary || summary.records < (known?.records ?? 0) || JSON.stringify(summary) === JSON.stringify(known))
      return;
    await onChange(summary);
    known = summary;
  });
}
