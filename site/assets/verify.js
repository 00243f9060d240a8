// The verifier page: check a pasted hash, another site's page, or a dropped file.

import { keyChooser } from "./check/keys.js";
import { RPCChoice } from "./check/rpc.js";
import { asDesk, bytesOf, get, thisSite, unpunctuated } from "./lib/data.js";
import { fill, h } from "./lib/dom.js";
import { Folder } from "./lib/folder.js";
import { findPlace, keepInHistory, start } from "./lib/page.js";
import { button, codeField, fold, messageOf, note, notice } from "./lib/parts.js";
import { Store } from "./lib/state.js";
import { checkFile } from "./verify/file.js";
import { addressIn, hashIn } from "./verify/input.js";
import { results, tally } from "./verify/results.js";
import { checkAddress, checkDesk, checkHash, listDesks } from "./verify/sources.js";

/** @import { VerifierState } from "./verify/results.js" */
/** @import { Choices } from "./verify/sources.js" */

/** @param {(files: File[]) => void} onFiles */
function dropZone(onFiles) {
  const picker = h("input", {
    id: "file",
    type: "file",
    multiple: true,
    hidden: true,
    onchange() {
      if (picker.files?.[0]) onFiles([...picker.files]);
      // Or choosing the same file again would not be noticed.
      picker.value = "";
    },
  });
  const zone = h(
    "div",
    { class: "drop" },
    h("p", null, "Or drop proofs, records, or files that a record names."),
    button("Choose files", () => picker.click()),
    note("The files stay on your device."),
    picker,
  );
  // The whole window takes a file, since one dropped beside the zone would replace the page.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    zone.classList.remove("over");
    if (!event.dataTransfer?.files[0]) return;
    event.preventDefault();
    onFiles([...event.dataTransfer.files]);
  });
  return zone;
}

/**
 * @param {string} text what the reader pasted
 * @param {Choices} choices
 * @returns {ReturnType<typeof checkDesk>}
 */
async function checkText(text, choices) {
  const address = addressIn(text);
  if (!address) {
    const [digits, desk] = [hashIn(text), asDesk(unpunctuated(text))];
    if (digits) return { content: await checkHash(digits, choices) };
    if (desk) return { content: await checkAddress(desk, choices) };
    throw new Error(
      "That is not a whole hash, a Desk’s address or a web address. A hash has 64 digits, 0 to 9 and a to f, and a Desk’s address has 40, after 0x.",
    );
  }
  const { url, site, desk, seq, digits, offeredRpc, garbled } = address;
  if (garbled) throw new Error("The agent’s address or the record’s number in that link is cut short or mistyped.");
  // A block explorer publishes no records.
  if (digits && url.pathname.includes("/tx/")) return { content: await checkHash(digits, choices) };
  if (digits) return { content: await checkHash(digits, { ...choices, site }) };
  if (desk) return checkDesk(new Folder(desk, site, offeredRpc), seq, choices);
  if (!url.pathname.endsWith(".json")) return { content: await listDesks(site, offeredRpc) };
  const bytes = await bytesOf(await get(url));
  if (!bytes) throw new Error(`There is no file at ${url}.`);
  return { content: await checkFile(new File([bytes], ""), choices) };
}

start(async () => {
  const subject = codeField(
    "hash",
    "A link to any site’s agent or record, a hash, a transaction’s hash, or a Desk’s address",
    "0x… or https://…",
  );
  const site = codeField("site", "The address of the site that publishes it", "https://…");
  const tx = codeField("tx", "Or, for a record alone, the transaction that seals it", "0x…");
  const elsewhere = fold("For another site’s hash or file", [
    note("A hash or a file is looked up on this site, unless you name another."),
    site.element,
    tx.element,
  ]);
  const rpc = new RPCChoice("any");
  const store = new Store(/** @type {VerifierState} */ ({ files: [], contents: [], verdicts: [] }));
  const summed = store.draw(
    h("div", { id: "tally", class: "stack", "aria-live": "polite" }),
    ["files", "verdicts"],
    tally,
  );
  const shown = h("div", { id: "results", class: "stack", tabindex: -1 });
  store.draw(shown, ["files", "contents"], (state) => state.contents?.length !== 0 && [summed, results(state)]);
  const page = h("div", { class: "narrow stack" });

  /** @returns {Omit<Choices, "tell">} */
  function choices() {
    // What the reader cannot see must not change a verdict.
    const [where, txHash] = [site, tx].map(({ input }) => (elsewhere.open ? input.value.trim() : ""));
    const other = where && (addressIn(where) ?? addressIn(`${unpunctuated(where)}/`));
    if (other === null) throw new Error(`“${where}” is not the address of a site. One starts with https://.`);
    const digits = hashIn(txHash);
    return { rpc, site: other ? other.site : thisSite, tx: digits ? `0x${digits}` : txHash };
  }

  /** @param {File[]} given none to check the text */
  async function check(given) {
    const files = [...given];
    const isNewest = () => store.state.files === files;
    rpc.decline();
    store.set({ files, contents: null, verdicts: files.map(() => null) });
    /** @type {(file: File | null, i: number) => ReturnType<typeof checkDesk>} */
    const find = async (file, i) => {
      /** @type {Choices["tell"]} */
      const tell = (verdict) => file && isNewest() && store.set({ verdicts: store.state.verdicts.with(i, verdict) });
      if (file) return { content: await checkFile(file, { ...choices(), tell }) };
      return checkText(subject.input.value, { ...choices(), tell });
    };
    const apology = (/** @type {unknown} */ error) => ({ content: notice("warn", messageOf(error)), wholePage: false });
    const found = await Promise.all((files.length > 0 ? files : [null]).map((file, i) => find(file, i).catch(apology)));
    if (!isNewest()) return;
    if (found[0].wholePage) {
      page.replaceWith(h("div", { class: "page" }, found[0].content));
      scrollTo(0, 0);
      return findPlace();
    }
    store.set({ contents: found.map(({ content }) => content) });
    shown.focus();
    shown.scrollIntoView({ block: "start" });
  }

  /**
   * The page's address holds the text that is being checked and no other, since a reload checks that again.
   * @param {string} text
   * @param {File[]} files
   */
  function ask(text, files) {
    subject.input.value = text;
    const address = new URL(location.href);
    address.hash = "";
    for (const name of ["url", "hash"]) address.searchParams.delete(name);
    if (text) address.searchParams.set(addressIn(text) ? "url" : "hash", text);
    keepInHistory({}, address);
    check(files);
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const text = subject.input.value.trim();
    // With nothing pasted, the last files are checked again, perhaps through another RPC.
    ask(text, text ? [] : store.state.files);
  }

  const query = new URLSearchParams(location.search);
  subject.input.value = query.get("url") ?? query.get("hash") ?? "";
  if (subject.input.value) setTimeout(() => check([]));
  return fill(
    page,
    h(
      "header",
      { class: "hero" },
      h("h1", null, "Check a page, a hash or a file"),
      h(
        "p",
        { class: "lead" },
        "Your own browser does the checking, with this site’s copy of the checker. What it checks may be any site’s.",
      ),
    ),
    h(
      "div",
      { class: "card stack" },
      h("form", { class: "lookup", onsubmit }, subject.element, h("button", { class: "button primary" }, "Check it")),
      dropZone((files) => ask("", files)),
      rpc.chooser("verifier-rpc"),
      keyChooser("verifier-trust-key"),
      elsewhere,
    ),
    shown,
  );
});
