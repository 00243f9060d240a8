// <sealbook-check src="…">: the Check it button, for anyone's page. The verifier is fetched on the first press.

/** @import { Check, Report } from "./sealbook.js" */

const STYLE = `
:host { display: block; }
:host([hidden]) { display: none; }
.frame { all: initial; display: block; box-sizing: border-box; max-width: 42rem; padding: 1rem; color-scheme: inherit;
  font: 0.9375rem/1.5 system-ui, sans-serif; color: CanvasText; background: Canvas; overflow-wrap: anywhere;
  border: 1px solid color-mix(in srgb, CanvasText 25%, Canvas); border-radius: 0.5rem; }
button { font: inherit; font-weight: 600; min-height: 2.75rem; padding: 0 1.25rem; border: 1px solid transparent;
  border-radius: 0.375rem; color: Canvas; background: CanvasText; cursor: pointer; }
button[aria-disabled] { opacity: 0.6; cursor: progress; }
p, ul, details { margin: 0.75rem 0 0; }
ul { padding-left: 1.25rem; }
summary { cursor: pointer; }
.checks { padding: 0; list-style: none; }
.checks li + li { margin-top: 0.5rem; }
small { display: block; font-size: 0.8125rem; }
[data-verdict] { margin-top: 1rem; padding-left: 0.75rem; border-left: 4px solid var(--tone); }
[data-verdict] > strong { font-size: 1.125rem; color: color-mix(in srgb, var(--tone) 75%, CanvasText); }
[data-verdict="verified"] { --tone: #1a8f52; }
[data-verdict="failed"] { --tone: #dc3b30; }
[data-verdict="unsealed"] { --tone: #3b7ddd; }
[data-verdict="inconclusive"] { --tone: #a87400; }
`;

const VERDICTS = { verified: "✓ Verified", failed: "✕ Failed", unsealed: "○ Unsealed", inconclusive: "? Inconclusive" };
const STATUSES = { pass: "Passed", fail: "Failed", unknown: "Not checked", skip: "Skipped" };
const CHOSEN = { reader: "your choice", "built-in": "built in", publisher: "chosen by the publisher" };

/**
 * Strings become text nodes, so nothing that a record says is ever markup.
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const moment = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/**
 * A sentence of the report, with its times in the reader's own zone.
 * @param {string} sentence
 */
const readable = (sentence) =>
  sentence.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : moment.format(new Date(time)),
  );

/** @param {Report} report */
function dueLine({ verdict, sealDue }) {
  if (verdict !== "unsealed" || !sealDue) return [];
  return [el("p", {}, readable(`Its seal ${Date.parse(sealDue) > Date.now() ? "is" : "was"} due by ${sealDue}.`))];
}

/**
 * @param {string} heading
 * @param {string[]} lines
 */
function list(heading, lines) {
  if (lines.length === 0) return [];
  const items = el("ul", {}, ...lines.map((line) => el("li", {}, readable(line))));
  return heading ? [el("p", {}, el("strong", {}, heading)), items] : [items];
}

/** @param {Check} check */
function checkItem({ status, title, detail }) {
  return el("li", {}, el("strong", {}, `${STATUSES[status]}: `), title, el("small", {}, readable(detail)));
}

/**
 * @param {Report} report
 * @param {(rpc: string) => void} choose
 */
function rpcOffer({ unaskedRpc }, choose) {
  if (!unaskedRpc || !URL.canParse(unaskedRpc)) return [];
  // The browser's own reading of the URL says whom it would ask.
  const button = el("button", { type: "button", part: "button" }, `Trust ${new URL(unaskedRpc).host} and check again`);
  button.onclick = () => choose(unaskedRpc);
  return [el("p", {}, button)];
}

/**
 * @param {Report} report
 * @param {(rpc: string) => void} choose
 */
function reportView(report, choose) {
  // The page around this element can claim anything, so say which record it was.
  const subject = report.seq ? `Record ${report.seq} of ${report.desk} on chain ${report.chainId}. ` : "";
  const rpcs = report.rpcs.map(({ url, chosenBy }) => `${url} (${CHOSEN[chosenBy]})`).join(", ");
  const caveats = report.caveats.map(({ text }) => text);
  return [
    el(
      "div",
      { "data-verdict": report.verdict, part: "verdict" },
      el("strong", {}, VERDICTS[report.verdict]),
      el("p", {}, readable(report.summary)),
      ...dueLine(report),
      ...(report.verdict === "verified" ? report.notProven.slice(0, 1) : []).map((limit) =>
        el("p", {}, `Not proven: ${limit.charAt(0).toLowerCase()}${limit.slice(1)}`),
      ),
      ...list("", caveats),
      el("p", {}, readable(report.next)),
      ...rpcOffer(report, choose),
      el("p", {}, el("small", {}, subject, rpcs && `Chain read from ${rpcs}.`)),
    ),
    el(
      "details",
      {},
      el("summary", {}, "Each check, and what it proves"),
      el("ul", { class: "checks" }, ...report.checks.map(checkItem)),
      ...list("This proves", report.proven),
      ...list("This does not prove", report.notProven),
      ...list("Taken on the operator's word", report.operatorsWord),
    ),
  ];
}

// Importing this while a server renders the page does nothing.
if (globalThis.customElements && !customElements.get("sealbook-check")) {
  // A constructed sheet, unlike a <style> element, needs nothing of the page's CSP.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);

  class SealbookCheck extends HTMLElement {
    static observedAttributes = ["src", "rpc", "desk", "tx", "finality"];

    #button = el("button", { type: "button", part: "button" }, "Check it");
    #output = el("div", { role: "status" });
    #running = new AbortController();

    constructor() {
      super();
      const root = this.attachShadow({ mode: "open" });
      root.adoptedStyleSheets = [sheet];
      root.append(el("div", { class: "frame", part: "frame", lang: "en" }, this.#button, this.#output));
      this.#button.onclick = () => this.#button.ariaDisabled || this.check();
    }

    get src() {
      return this.getAttribute("src") ?? "";
    }

    set src(url) {
      this.setAttribute("src", url);
    }

    connectedCallback() {
      // A property that was set before this element was defined hides the accessor.
      if (!Object.hasOwn(this, "src")) return;
      const { src } = this;
      Reflect.deleteProperty(this, "src");
      this.src = src;
    }

    disconnectedCallback() {
      if (this.#button.ariaDisabled) this.#reset();
    }

    /** A verdict must not outlive what it was about. @type {(name: string, was: unknown, now: unknown) => void} */
    attributeChangedCallback(_, was, now) {
      if (was !== now) this.#reset();
    }

    #reset() {
      this.#running.abort();
      this.#running = new AbortController();
      this.#button.ariaDisabled = null;
      this.#output.replaceChildren();
      this.removeAttribute("data-verdict");
    }

    check() {
      return this.#check([]);
    }

    /** @param {string[]} rpc what the reader has chosen */
    async #check(rpc) {
      this.#reset();
      const { signal } = this.#running;
      const steps = el("ul", { class: "checks", "aria-hidden": "true" });
      this.#button.ariaDisabled = "true";
      this.#output.append(el("p", {}, "Checking, in your browser…"), steps);
      try {
        const report = await this.#verify(rpc, signal, (check) => steps.append(checkItem(check)));
        signal.throwIfAborted();
        this.#output.replaceChildren(...reportView(report, (chosen) => this.#check([chosen])));
        this.dataset.verdict = report.verdict;
        this.#button.ariaDisabled = null;
        this.dispatchEvent(new CustomEvent("sealbook-report", { detail: report, bubbles: true, composed: true }));
        return report;
      } catch (error) {
        if (signal.aborted) return null;
        this.#button.ariaDisabled = null;
        const why = /** @type {Error} */ (error).message;
        this.#output.replaceChildren(el("p", { part: "error" }, `Nothing was checked: ${why}`));
        return null;
      }
    }

    /**
     * @param {string[]} rpc
     * @param {AbortSignal} signal
     * @param {(check: Check) => void} onCheck
     */
    async #verify(rpc, signal, onCheck) {
      if (!this.src) throw new Error("this element has no src");
      const attribute = (/** @type {string} */ name) => this.getAttribute(name) ?? undefined;
      const sealbook = await (await import("./sealbook.js")).load();
      return sealbook.verify(new URL(this.src, document.baseURI), {
        rpc,
        // The page's author chose these, not its reader.
        offeredRpc: attribute("rpc")?.match(/\S+/g) ?? [],
        desk: attribute("desk"),
        tx: attribute("tx"),
        finality: /** @type {"safe" | "finalized" | undefined} */ (attribute("finality")),
        onCheck,
        signal,
      });
    }
  }

  customElements.define("sealbook-check", SealbookCheck);
}
