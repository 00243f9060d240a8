// The verifier page: check a pasted hash or a dropped file.

import { rpcChooser } from "./check/rpc.js";
import { fill, h } from "./lib/dom.js";
import { start } from "./lib/page.js";
import { button, fold, messageOf, note, notice } from "./lib/parts.js";
import { checkFile, checkHash } from "./verify/sources.js";

/** @import { Child } from "./lib/dom.js" */

/**
 * @param {string} id
 * @param {string} label
 */
function hexField(id, label) {
  const input = h("input", {
    id,
    type: "text",
    placeholder: "0x…",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  return { input, element: h("div", { class: "field" }, h("label", { for: id }, label), input) };
}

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
    h("p", null, "Or drop a proof, a record or a snapshot here."),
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

start(async () => {
  const hash = hexField("hash", "A record’s fingerprint, or a snapshot’s hash");
  const tx = hexField("tx", "The sealing transaction’s hash");
  const rpc = rpcChooser("any");
  const results = h("div", { id: "results", class: "stack", tabindex: -1 });
  const choices = () => ({ rpc: rpc.chosen(), tx: tx.input.value.trim() });
  /** @type {File | null} */
  let file = null;
  let asks = 0;

  async function check() {
    const mine = ++asks;
    const name = file && note("Your file: ", h("strong", null, file.name));
    fill(results, note("Looking…"));
    /** @type {Child} */
    const found = await (file ? checkFile(file, choices()) : checkHash(hash.input.value, choices())).catch((error) =>
      notice("warn", messageOf(error)),
    );
    if (mine !== asks) return;
    fill(results, name, found).focus();
    results.scrollIntoView({ block: "start" });
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    // With nothing pasted, the last file is checked again, perhaps through another RPC.
    if (hash.input.value.trim()) file = null;
    check();
  }

  hash.input.value = new URLSearchParams(location.search).get("hash") ?? "";
  if (hash.input.value) check();
  return h(
    "div",
    { class: "narrow stack" },
    h(
      "header",
      { class: "hero" },
      h("h1", null, "Check a hash or a file"),
      h(
        "p",
        { class: "lead" },
        "A hash is a file’s fingerprint: change one character of the file, and it is another hash. Your own browser does the checking.",
      ),
    ),
    h(
      "div",
      { class: "card stack" },
      h("form", { class: "lookup", onsubmit }, hash.element, h("button", { class: "button primary" }, "Check it")),
      dropZone((dropped) => {
        file = dropped;
        hash.input.value = "";
        check();
      }),
      rpc.element,
      fold("For a record from another site", [
        note("A record alone does not say where it is sealed. If you know, give the transaction, and then the file."),
        tx.element,
      ]),
    ),
    results,
  );
});
