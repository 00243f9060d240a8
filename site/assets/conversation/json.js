// JSON as a body has it, with no digit and no repeated member lost.

/** @import { Json } from "./types.js" */

/** Thrown for a body that two programs could read differently. Its message says how. */
export class TwoReadings extends Error {}

const { rawJSON, isRawJSON } = /** @type {Json} */ (JSON);

const strings = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;

/**
 * @param {string} text
 * @returns {Json} undefined when the text is not JSON
 */
export function parse(text) {
  let members = -1; // the reviver is also called for the whole value
  let value;
  try {
    value = JSON.parse(text, function (key, item, /** @type {Json} */ context = undefined) {
      // Assigning to __proto__ would lose the member.
      if (!Array.isArray(this) && key !== "__proto__") members++;
      return typeof item === "number" && context && String(item) !== context.source ? rawJSON(context.source) : item;
    });
  } catch {
    return undefined;
  }
  for (const [, colon] of text.matchAll(strings)) if (colon) members--;
  if (members !== 0) throw new TwoReadings("It has a member that programs read differently, such as one given twice.");
  return value;
}

/** @param {unknown} value */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isRawJSON?.(value);

/** @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** @param {unknown} value */
export const optionalText = (value) => (isEmpty(value) ? undefined : asText(value));

/**
 * Whether a value says nothing.
 * @param {Json} value
 */
export const isEmpty = (value) =>
  value === undefined ||
  value === null ||
  value === "" ||
  (Array.isArray(value) ? value.length === 0 : isObject(value) && Object.keys(value).length === 0);

/**
 * A list as it is, and anything else as a list of itself.
 * @param {Json} value
 * @returns {Json[]}
 */
export const listOf = (value) => (Array.isArray(value) ? value : isEmpty(value) ? [] : [value]);

/**
 * Those members that say something, or undefined if none does.
 * @param {Record<string, Json>} members
 * @param {(key: string) => boolean} [wanted]
 */
export function leftOver(members, wanted = () => true) {
  const said = Object.entries(members).filter(([key, value]) => wanted(key) && !isEmpty(value));
  return said.length > 0 ? Object.fromEntries(said) : undefined;
}

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @param {...unknown} counts */
export function sum(...counts) {
  const numbers = counts.filter((n) => typeof n === "number");
  return numbers.length > 0 ? numbers.reduce((total, n) => total + n) : undefined;
}
