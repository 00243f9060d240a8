// What a reader has pasted: a hash, or the address of a page or a file on any site.

import { asDesk, asSeq, unpunctuated } from "../lib/data.js";

/**
 * The hash in some text, which may be a file name, or may have been broken across lines.
 * @param {string} text
 * @returns {string | null} 64 lower-case digits
 */
export function hashIn(text) {
  const find = (/** @type {string} */ within) =>
    /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/.exec(within.toLowerCase())?.[0];
  return find(text) ?? find(text.replace(/[\s\p{Cf}\\]/gu, "")) ?? null;
}

/**
 * @typedef {object} Address
 * @property {URL} url
 * @property {URL} site its root
 * @property {string | null} desk
 * @property {number | null} seq
 * @property {string | null} digits a hash that it names
 * @property {string[]} offeredRpc
 * @property {boolean} garbled it has a desk or a seq that cannot be read
 */

/**
 * @param {string} text
 * @returns {Address | null} null unless it is a web address
 */
export function addressIn(text) {
  const typed = unpunctuated(text.replace(/\s/g, ""));
  const whole = /^[\w-]+(\.[\w-]+)+(:\d+)?\//.test(typed) ? `https://${typed}` : typed;
  if (!/^https?:\/\//i.test(whole) || !URL.canParse(whole)) return null;
  const url = new URL(whole);
  const query = url.searchParams;
  // A link to a verifier page that holds another address.
  const inner = addressIn(query.get("url") ?? "");
  if (inner) return inner;

  const [, root, folder] = /^(.*\/)data\/(0x[0-9a-f]{40})(?:\/|$)/i.exec(url.pathname) ?? [];
  const isPage = /(\.\w+|\/(agent|decision|verify))$/.test(url.pathname);
  const site = new URL(url.origin);
  site.pathname = root ?? (isPage ? url.pathname.replace(/[^/]*$/, "") : url.pathname.replace(/\/?$/, "/"));
  return {
    url,
    site,
    desk: asDesk(query.get("desk") ?? folder),
    seq: asSeq(query.get("seq")),
    digits: query.has("desk") ? null : hashIn(query.get("hash") ?? url.pathname),
    offeredRpc: query.getAll("rpc"),
    garbled: (query.has("desk") && !asDesk(query.get("desk"))) || (query.has("seq") && !asSeq(query.get("seq"))),
  };
}
