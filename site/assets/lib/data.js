// Fetches published files. Nothing that comes from here has been checked.

import { paths } from "./formats.js";

/** @import { Site } from "../../types.js" */

const decoder = new TextDecoder();

/** The root of the site that served this page. */
export const thisSite = new URL(".", location.href);

/**
 * An address without the quotes, brackets or full stop of the sentence that it was copied from.
 * @param {string} text
 */
export const unpunctuated = (text) => text.replace(/^[\s<(["'`“‘]+/, "").replace(/[\s>)\]"'`”’.,;:!?…。]+$/, "");

/** @param {string} name of a parameter in this page's address */
export const parameter = (name) => unpunctuated(new URLSearchParams(location.search).get(name) ?? "");

/** @param {unknown} text */
export const asDesk = (text) =>
  typeof text === "string" && /^0x[0-9a-f]{40}$/i.test(text) ? text.toLowerCase() : null;

/** @param {unknown} text */
export const asSeq = (text) => (typeof text === "string" && /^[1-9]\d{0,14}$/.test(text) ? Number(text) : null);

/** @param {unknown} text */
export const asSHA256 = (text) => (typeof text === "string" && /^[0-9a-f]{64}$/.test(text) ? text : null);

/** @param {Uint8Array} bytes */
export const asText = (bytes) => decoder.decode(bytes);

/**
 * @param {string} text
 * @returns {any} undefined when the text is not JSON
 */
export function parseJSON(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * @param {Uint8Array | null | undefined} bytes
 * @returns {any} the JSON object that the bytes hold, or null
 */
export function asObject(bytes) {
  const value = bytes && parseJSON(asText(bytes));
  return typeof value === "object" && !Array.isArray(value) ? value : null;
}

/**
 * @param {URL} url
 * @param {RequestInit} [init]
 * @returns {Promise<Response | null>} null when the host has no such file
 */
export async function get(url, init) {
  const response = await fetch(url, { cache: "no-cache", ...init }).catch((cause) => {
    const why =
      url.origin === location.origin
        ? "Are you offline?"
        : "That site may be down, or may not let other sites read its files (CORS).";
    throw new Error(`${url} could not be fetched. ${why}`, { cause });
  });
  // Object stores answer 403 for a file that is not there.
  if ([403, 404, 410, 416].includes(response.status)) return null;
  if (!response.ok) throw new Error(`The site answered ${response.status} for ${url}.`);
  return response;
}

/**
 * A JSON or JSON Lines file's bytes, from an answer.
 * @param {Response | null} response
 */
export async function bytesOf(response) {
  const bytes = response && new Uint8Array(await response.arrayBuffer());
  // Many hosts answer a missing file with their front page.
  return bytes && !/^\s*</.test(asText(bytes.subarray(0, 64))) ? bytes : null;
}

/** @param {URL} url */
export async function readJSON(url) {
  const bytes = await bytesOf(await get(url));
  const value = asObject(bytes);
  if (bytes && !value) throw new Error(`${url} is not a JSON object. It may be half uploaded: try again.`);
  return value;
}

/** @returns {Promise<Site>} */
export const readSite = async () => (await readJSON(new URL("data/site.json", thisSite)).catch(() => null)) ?? {};

/**
 * @param {URL} [site]
 * @returns {Promise<string[]>}
 */
export async function readDesks(site = thisSite) {
  const index = await readJSON(new URL(paths.index, site));
  return (index?.desks ?? []).map((/** @type {{ desk: unknown }} */ entry) => asDesk(entry.desk)).filter(Boolean);
}
