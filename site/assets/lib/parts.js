// The small pieces that several pages share.

import { h, svg } from "./dom.js";
import { spaced } from "./format.js";
import { modeOf } from "./words.js";

/** @import { Child } from "./dom.js" */

const icons = {
  tick: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6.5 6.5l11 11m0-11l-11 11",
  question: "M8.5 9a3.5 3.5 0 1 1 5.2 3.1c-1.1.6-1.7 1.3-1.7 2.4m0 4v.01",
  dash: "M7 12h10",
  clock: "M12 7.5V12l3 2m6-2a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  lock: "M8 11V8a4 4 0 0 1 8 0v3M6 11h12v9H6z",
  warning: "M12 10v4m0 3v.01M12 3.5L21.5 20h-19z",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  swap: "M5 9h13l-3.5-3.5M19 15H6l3.5 3.5",
  stop: "M5.6 5.6l12.8 12.8M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  target: "M12 12v.01M17 12a5 5 0 1 1-10 0 5 5 0 0 1 10 0m4.5 0a9.5 9.5 0 1 1-19 0 9.5 9.5 0 0 1 19 0",
  speech: "M4 5h16v11H10l-4 4v-4H4z",
  page: "M6 3h8l4 4v14H6zm3 9h6m-6 4h6",
  feed: "M5 19v.01M5 12a7 7 0 0 1 7 7M5 5a14 14 0 0 1 14 14",
  dot: "M14 12a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
};

/** @typedef {keyof typeof icons} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icons[name] }));

/**
 * @param {Child} label
 * @param {"" | "warn" | "good" | "accent"} [tone]
 */
export const tag = (label, tone = "") => h("span", { class: `tag ${tone}` }, label);

/** @param {unknown} mode */
export const modeTag = (mode) => tag(modeOf(mode).name, modeOf(mode).pretend ? "warn" : "");

/** @param {unknown} advisor the `mode` of a record's `serv` */
export const builtinTag = (advisor) => advisor === "builtin" && tag("Built-in advisor, not an AI", "accent");

/** @param {...Child} children */
export const note = (...children) => h("p", { class: "note" }, children);

/**
 * @param {"warn" | "bad"} tone
 * @param {...Child} children
 */
export const notice = (tone, ...children) =>
  h(
    "div",
    { class: `notice ${tone}`, role: tone === "bad" ? "alert" : null },
    icon("warning"),
    h("div", null, children),
  );

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {Child} label
 * @param {() => unknown} onclick
 * @param {string} [kind]
 */
export const button = (label, onclick, kind = "") =>
  h("button", { type: "button", class: `button ${kind}`, onclick }, label);

/**
 * A part that opens on request. Its content may be a function, which is then called on the first opening.
 * @param {Child} title
 * @param {Child | (() => Child | Promise<Child>)} content
 */
export function fold(title, content) {
  const body = h("div", { class: "fold-body" }, typeof content === "function" ? null : content);
  const details = h("details", { class: "fold" }, h("summary", null, h("span", null, title)), body);
  if (typeof content === "function") {
    let drawn = false;
    details.addEventListener("toggle", async () => {
      if (drawn || !details.open) return;
      drawn = true;
      body.replaceChildren(note("Loading…"));
      try {
        body.replaceChildren(h("div", { class: "stack" }, await content()));
      } catch (error) {
        drawn = false;
        body.replaceChildren(notice("warn", messageOf(error)));
      }
    });
  }
  return details;
}

/**
 * Labelled figures, as on a statement. A row with no value is left out.
 * @param {([Child, Child] | false | null | undefined)[]} rows
 */
export const facts = (rows) =>
  h(
    "dl",
    { class: "facts" },
    rows.map(
      (row) =>
        row &&
        row[1] !== null &&
        row[1] !== undefined &&
        row[1] !== false &&
        h("div", null, h("dt", null, row[0]), h("dd", null, row[1])),
    ),
  );

/**
 * Any JSON value, for parts whose shape the pages do not know.
 * @param {unknown} value
 * @param {number} [depth]
 * @returns {Child}
 */
export function anyValue(value, depth = 0) {
  if (value === null || value === undefined) return "none";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value !== "object") return String(value);
  if (depth > 3) return JSON.stringify(value);
  if (Object.keys(value).length === 0) return "none";
  if (Array.isArray(value)) return value.map((item) => h("div", null, anyValue(item, depth + 1)));
  return facts(Object.entries(value).map(([key, item]) => [spaced(key), anyValue(item, depth + 1)]));
}

/**
 * @param {string} caption for readers who cannot see the table
 * @param {string[]} columns
 * @param {Child[][]} rows the first cell of each names it
 */
export const table = (caption, columns, rows) =>
  h(
    "table",
    { class: "figures" },
    h("caption", { class: "unseen" }, caption),
    h(
      "thead",
      null,
      h(
        "tr",
        null,
        columns.map((column) => h("th", { scope: "col" }, column)),
      ),
    ),
    h(
      "tbody",
      null,
      rows.map(([name, ...cells]) =>
        h(
          "tr",
          null,
          h("th", { scope: "row" }, name),
          cells.map((cell) => h("td", null, cell)),
        ),
      ),
    ),
  );

/**
 * Text to be read exactly, such as bytes or commands.
 * @param {string} label
 * @param {string} text
 */
export const verbatim = (label, text) =>
  h("pre", { class: "verbatim", tabindex: 0, role: "group", "aria-label": label }, text);

/**
 * @param {string} text
 * @param {string} what
 * @param {string} [name]
 */
export function copyButton(text, what, name = "Copy") {
  const label = h("span", { "aria-live": "polite" }, name);
  return button([label, h("span", { class: "unseen" }, ` ${what}`)], copy, "small");

  async function copy() {
    label.textContent = (await toClipboard(text)) ? "Copied" : "Could not copy";
    setTimeout(() => label.replaceChildren(name), 2000);
  }
}

/** @param {string} text */
async function toClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP has no navigator.clipboard.
    const put = (/** @type {ClipboardEvent} */ event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", put);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", put);
    return copied;
  }
}

/**
 * A text field for an address or a hash, which a phone must not correct.
 * @param {string} id
 * @param {string} label
 * @param {string} placeholder
 */
export function codeField(id, label, placeholder) {
  const input = h("input", {
    id,
    type: "text",
    placeholder,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  return { input, element: h("div", { class: "field" }, h("label", { for: id }, label), input) };
}

/**
 * A hash or an address in full, to be copied.
 * @param {string} hex
 * @param {string} what
 */
export const hexLine = (hex, what) => h("span", { class: "hex-line" }, h("code", null, hex), copyButton(hex, what));

/**
 * Draws a part from data that nobody has checked yet. If the data is too odd to draw, the rest of the page still works.
 * @param {() => Child} draw
 * @returns {Child}
 */
export function guarded(draw) {
  try {
    return draw();
  } catch {
    return notice("warn", "This part is not in the form that it should have, so it cannot be shown.");
  }
}
