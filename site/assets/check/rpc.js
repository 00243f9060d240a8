// Lets the reader choose which RPCs speak for the blockchain.

import { fill, h } from "../lib/dom.js";
import { fold, note } from "../lib/parts.js";

/**
 * The choice lasts for the tab and no longer, since an RPC's address may hold a key.
 * @param {unknown} chainId
 */
export function rpcChooser(chainId) {
  const key = `sealbook:rpc:${chainId}`;
  const title = h("span");
  const input = h("input", {
    id: "rpc",
    type: "text",
    inputmode: "url",
    placeholder: "https://…",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    oninput() {
      retitle();
      try {
        sessionStorage.setItem(key, input.value);
      } catch {
        // Without storage the choice lasts for this page.
      }
    },
  });
  try {
    input.value = sessionStorage.getItem(key) ?? "";
  } catch {
    // As above.
  }
  const chosen = () => input.value.split(/\s+/).filter(Boolean);
  const retitle = () => fill(title, chosen().length > 0 ? "Using the RPC that you chose" : "Choose the RPC");
  retitle();

  const element = fold(title, [
    note(
      "An RPC is the service that your browser asks about the blockchain, and the check is only as honest as it is. ",
      "Name one that you trust, or several with spaces between: they must then agree. ",
      "Leave this empty to use the chain’s public RPC, and any that this site offers.",
    ),
    h("div", { class: "field" }, h("label", { for: "rpc" }, "Your RPC’s address"), input),
  ]);
  return { element, chosen };
}
