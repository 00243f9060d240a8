// Labels and units for the members of evidence items and mandates, which say their unit in their name.

import { count, duration, moment, percent, quantity, spaced, usdg } from "./format.js";
import { anyValue, facts } from "./parts.js";
import { lookUp } from "./words.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} key
 * @param {unknown} value
 * @returns {Child}
 */
function figure(key, value) {
  if (typeof value === "number") {
    if (/Bps/.test(key)) return percent(value);
    if (/Pct$/.test(key)) return `${count(value)}%`;
    if (/Seconds$/.test(key)) return duration(value);
    if (/Minutes$/.test(key)) return duration(value * 60);
    if (/feeTier$/i.test(key)) return percent(value / 100);
  }
  if (typeof value === "string") {
    if (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value)) return moment(value);
    if (/^\d+(\.\d+)?$/.test(value)) return /Usdg$/.test(key) ? usdg(value) : quantity(value);
    if (/^[a-z]+(_[a-z]+)+$/.test(value)) return spaced(value);
  }
  return anyValue(value);
}

/**
 * Every member of an object, in the order of `labels` and then its own.
 * @param {Record<string, unknown>} object
 * @param {Record<string, string>} labels
 * @param {string[]} [omit]
 */
export function figures(object, labels, omit = []) {
  const keys = [...new Set([...Object.keys(labels), ...Object.keys(object)])];
  return facts(
    keys
      .filter((key) => Object.hasOwn(object, key) && !omit.includes(key))
      .map((key) => [lookUp(labels, key) ?? spaced(key.replace(/(Bps|Usdg|Pct)$/, "")), figure(key, object[key])]),
  );
}
