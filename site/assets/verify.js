// The verifier page: check a pasted hash, another site's page, or a dropped file.

import { RPCChoice } from "./check/rpc.js";
import { preloadVerifier } from "./check/verifier.js";
import { asDesk, bytesOf, get, thisSite } from "./lib/data.js";
import { fill, h } from "./lib/dom.js";
import { Folder } from "./lib/folder.js";
import { findPlace, keepInHistory, start } from "./lib/page.js";
import { button, codeField, fold, messageOf, note, notice } from "./lib/parts.js";
import { checkFile } from "./verify/file.js";
import { addressIn, hashIn } from "./verify/input.js";
import { checkDesk, checkHash, listDesks } from "./verify/sources.js";

/** @import { Choices } from "./verify/sources.js" */

/** @param {(file: File) => void} onFile */
function dropZone(onFile) {
  const picker = h("input", {
    id: "file",
    type: "file",
    hidden: true,
    onchange() {
      if (picker.files?.[0]) onFile(picker.files[0]);
      // Or choosing the same file again would not be noticed.
      picker.value = "";
    },
  });
  const zone = h(
    "div",
    { class: "drop" },
    h("p", null, "Or drop a proof, a record, or a file that a record names."),
    button("Choose a file", () => picker.click()),
    note("The file stays on your device."),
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
    onFile(event.dataTransfer.files[0]);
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
    const [digits, desk] = [hashIn(text), asDesk(text.trim())];
    if (digits) return { content: await checkHash(digits, choices) };
    if (desk) return checkDesk(new Folder(desk, choices.site), null, choices);
    throw new Error(
      "That is not a whole hash or a web address. A hash has 64 digits, 0 to 9 and a to f, with or without 0x before them.",
    );
  }
  const { url, site, desk, seq, digits, offeredRpc } = address;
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
    "A hash, or the address of a decision’s or an agent’s page on any site",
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
  const results = h("div", { id: "results", class: "stack", tabindex: -1 });
  const page = h("div", { class: "narrow stack" });
  /** @type {File | null} */
  let file = null;
  let asks = 0;

  /** @returns {Choices} */
  function choices() {
    // What the reader cannot see must not change a verdict.
    const [where, txHash] = [site, tx].map(({ input }) => (elsewhere.open ? input.value.trim() : ""));
    const other = where && (addressIn(where) ?? addressIn(`${where}/`));
    if (other === null) throw new Error(`“${where}” is not the address of a site. One starts with https://.`);
    const digits = hashIn(txHash);
    return { rpc, site: other ? other.site : thisSite, tx: digits ? `0x${digits}` : txHash };
  }

  /** @returns {ReturnType<typeof checkDesk>} */
  const find = async () =>
    file ? { content: await checkFile(file, choices()) } : checkText(subject.input.value, choices());

  async function check() {
    const mine = ++asks;
    fill(results, note("Looking…"));
    const { content, wholePage } = await find().catch((error) => ({
      content: notice("warn", messageOf(error)),
      wholePage: false,
    }));
    if (mine !== asks) return;
    if (wholePage) {
      page.replaceWith(h("div", { class: "page" }, content));
      scrollTo(0, 0);
      return findPlace();
    }
    fill(results, file && note("Your file: ", h("strong", null, file.name)), content).focus();
    results.scrollIntoView({ block: "start" });
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const text = subject.input.value.trim();
    // With nothing pasted, the last file is checked again, perhaps through another RPC.
    if (text) file = null;
    const address = new URL(location.href);
    for (const name of ["url", "hash"]) address.searchParams.delete(name);
    if (text) address.searchParams.set(addressIn(text) ? "url" : "hash", text);
    keepInHistory({}, address);
    check();
  }

  const query = new URLSearchParams(location.search);
  subject.input.value = query.get("url") ?? query.get("hash") ?? "";
  if (subject.input.value) setTimeout(check);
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
      dropZone((dropped) => {
        file = dropped;
        subject.input.value = "";
        check();
      }),
      rpc.chooser("verifier-rpc"),
      elsewhere,
    ),
    results,
  );
}).then(preloadVerifier);
