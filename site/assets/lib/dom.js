// Every element of the site is made here, and no string is ever parsed as markup.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const invisible = /[\u0000-\u0008\u000b\u000c\u000e-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/**
 * Spells out control characters and direction overrides, which could make text read as something that it is not.
 * @param {string} text
 */
function visible(text) {
  return text.replace(invisible, (c) => `⟨U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  if (child === false || child === null || child === undefined) return [];
  return [visible(typeof child === "object" ? JSON.stringify(child) : String(child))];
}

/**
 * Replaces an element's content.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const content = document.createDocumentFragment();
  for (const node of nodes(children)) content.append(node);
  element.replaceChildren(content);
  return element;
}

/**
 * Replaces content that a reader may be using. Folds that were open stay open, and the focus stays where it was.
 * @param {Element} element
 * @param {Child} content
 */
export function refill(element, content) {
  const controls = () => [...element.querySelectorAll("a, button, summary")];
  const nameOf = (/** @type {Element} */ control) => `${control.getAttribute("href")} ${control.textContent}`;
  const opened = new Set([...element.querySelectorAll("details[open] > summary")].map(nameOf));
  const { activeElement } = document;
  const focused = activeElement && element.contains(activeElement) && nameOf(activeElement);
  fill(element, content);
  if (opened.size === 0 && !focused) return;
  for (const control of controls()) {
    if (opened.has(nameOf(control))) control.closest("details")?.setAttribute("open", "");
  }
  const same = controls().find((control) => nameOf(control) === focused);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | null} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | null} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = null, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | null} [attributes]
 * @param {...Child} children
 */
export function svg(tag, attributes = null, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * A link to another site. Anything but a web address stays text.
 * @param {unknown} address
 * @param {Child} label
 */
export function outsideLink(address, label) {
  if (typeof address !== "string" || !/^https?:\/\//i.test(address)) return h("span", null, label);
  return h("a", { href: address, rel: "noreferrer nofollow", class: "outside" }, label);
}

/**
 * Hands the reader a file.
 * @param {string} name
 * @param {string} type
 * @param {(Uint8Array | string)[]} parts
 */
export function save(name, type, parts) {
  const href = URL.createObjectURL(new Blob(/** @type {BlobPart[]} */ (parts), { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
