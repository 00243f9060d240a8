// Figures and dates as a person reads them. Amounts stay decimal text until Intl rounds them for show.

import { parseJSON } from "./data.js";

const locale = "en-US";
const cents = new Intl.NumberFormat(locale, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const fine = new Intl.NumberFormat(locale, { maximumSignificantDigits: 6 });
const whole = new Intl.NumberFormat(locale, { maximumFractionDigits: 2 });
const signed = new Intl.NumberFormat(locale, {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
  signDisplay: "exceptZero",
});

/**
 * @param {Intl.NumberFormat} style
 * @param {unknown} value a number or decimal text; anything else shows as a dash
 */
function figure(style, value) {
  const numeric = typeof value === "number" || (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value));
  return numeric ? style.format(/** @type {number} */ (value)).replace("-", "−") : "–";
}

/** @param {unknown} value */
export const money = (value) => figure(cents, value);

/** @param {unknown} value */
export const signedMoney = (value) => figure(signed, value);

/** @param {unknown} value */
export const usdg = (value) => `${money(value)}\u00a0USDG`;

/** @param {unknown} value */
export const count = (value) => figure(whole, value);

/** @param {unknown} value */
export const quantity = (value) => figure(Number(value) >= 1e4 ? whole : fine, value);

/**
 * @param {unknown} value
 * @param {unknown} unit
 */
export const amount = (value, unit) => (unit === "USDG" ? usdg(value) : `${quantity(value)}\u00a0${unit ?? ""}`.trim());

/** @param {unknown} bps hundredths of a percent */
export const percent = (bps) => (typeof bps === "number" ? `${figure(whole, bps / 100)}%` : "–");

/** @param {unknown} bps hundredths of a percent */
export const change = (bps) => (typeof bps === "number" ? `${figure(signed, bps / 100)}%` : "–");

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {unknown} hex a hash or an address */
export function short(hex) {
  const text = String(hex);
  return text.length > 16 ? `${text.slice(0, 8)}…${text.slice(-4)}` : text;
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {unknown} code such as `WAIT_REOPEN` or `quoteOut` */
export const spaced = (code) =>
  capital(
    String(code)
      .replace(/([a-z])([A-Z\d])/g, "$1 $2")
      .replaceAll("_", " ")
      .toLowerCase(),
  );

/** @param {Intl.DateTimeFormatOptions} options */
function dateStyle(options) {
  const style = new Intl.DateTimeFormat("en-GB", options);
  return (/** @type {unknown} */ time) => {
    const date = new Date(typeof time === "string" || typeof time === "number" ? time : Number.NaN);
    return Number.isNaN(date.getTime()) ? "an unknown time" : style.format(date);
  };
}

export const clock = dateStyle({ hour: "2-digit", minute: "2-digit" });
export const shortDay = dateStyle({ day: "numeric", month: "short" });
export const day = dateStyle({ day: "numeric", month: "short", year: "numeric" });
export const month = dateStyle({ month: "long", year: "numeric", timeZone: "UTC" });
export const longDay = dateStyle({ weekday: "long", day: "numeric", month: "long", year: "numeric" });
/** @type {Intl.DateTimeFormatOptions} */
const toTheMinute = {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
};
export const moment = dateStyle(toTheMinute);
export const instant = dateStyle({ ...toTheMinute, second: "2-digit" });

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return plural(Math.round(seconds), "second");
  if (seconds < 90 * 60) return plural(Math.round(seconds / 60), "minute");
  if (seconds < 48 * 3600) return plural(Math.round(seconds / 3600), "hour");
  return plural(Math.round(seconds / 86400), "day");
}

/** @param {string | number} time */
export function fromNow(time) {
  const seconds = (new Date(time).getTime() - Date.now()) / 1000;
  if (Number.isNaN(seconds)) return "at an unknown time";
  if (Math.abs(seconds) < 60) return "just now";
  return seconds < 0 ? `${duration(-seconds)} ago` : `in ${duration(seconds)}`;
}

/**
 * Indents JSON without parsing it, so that every number and every repeated key stays as it was written.
 * @param {string} text given back as it is unless it is JSON
 */
export function indented(text) {
  if (text.length > 2 ** 20 || parseJSON(text) === undefined) return text;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, 32))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + newLine();
    if (token === "}" || token === "]") return newLine() + token;
    return token === ":" ? ": " : token.trim();
  });
}
