// Shows a command's plan, and hands each of its transactions to the wallet.

import { fill, h } from "../../../site/assets/lib/dom.js";
import { capital } from "../../../site/assets/lib/format.js";
import { button, note, notice, tag } from "../../../site/assets/lib/parts.js";
import { findWallets, isRejection, reasonOf, useAccount, useChain } from "./provider.js";

/** @import { Chain, Wallet } from "./provider.js" */

/**
 * @typedef {{ says: string, to?: string, status: "" | keyof typeof statuses }} Step
 * @typedef {{ title: string, from?: string, steps: Step[] | null, notes: string[] | null }} Plan
 * @typedef {{ chain: Chain, plan: Plan, turn: number, ended: boolean, error: string }} State
 */

const statuses = /** @type {const} */ ({
  ready: ["Next", "accent"],
  handed: ["In your wallet", "warn"],
  sent: ["Waiting for the chain", "warn"],
  done: ["Done", "good"],
  failed: ["Not seen done", "warn"],
});

/** What only the page knows. */
const local = {
  /** @type {Map<string, Wallet>} */
  wallets: new Map(),
  /** @type {Wallet | undefined} */
  connected: undefined,
  /** The turn in which the wallet was last asked, until it answers. Some never do. */
  busyIn: -1,
  trouble: "",
};

/** @type {State | undefined} */
let state;

/** @param {object} message */
async function tell(message) {
  const response = await fetch("message", { method: "POST", body: JSON.stringify(message) });
  if (!response.ok) throw new Error(await response.text());
  const { result, error } = await response.json();
  if (error) throw new Error(`${capital(error)}.`);
  return result;
}

/**
 * Runs what a button does, and shows what goes wrong with it.
 * @param {State} shown
 * @param {() => Promise<unknown>} work
 */
async function attempt({ turn }, work) {
  Object.assign(local, { busyIn: turn, trouble: "" });
  draw();
  const trouble = await work().then(() => "", reasonOf);
  await refresh();
  if (local.busyIn === turn) local.busyIn = -1;
  if (state?.turn === turn) local.trouble = trouble;
  draw();
}

/**
 * @param {State} shown
 * @param {Wallet} wallet
 */
async function connect({ chain, plan }, wallet) {
  await useAccount(wallet.provider, plan.from);
  await useChain(wallet.provider, chain);
  // A change of chain may change the account.
  const account = await useAccount(wallet.provider, plan.from);
  if (!plan.from) await tell({ kind: "connect", account, chainId: chain.id });
  local.connected = wallet;
  return account;
}

/**
 * @param {State} shown
 * @param {Wallet} wallet
 */
async function sign(shown, wallet) {
  const { turn, chain } = shown;
  // The owner may have changed either since the last step.
  const account = await connect(shown, wallet);
  const transaction = await tell({ kind: "prepare", turn, account, chainId: chain.id });
  let hash;
  try {
    hash = await wallet.provider.request({ method: "eth_sendTransaction", params: [transaction] });
  } catch (error) {
    // Any other error may come after the transaction has left.
    if (isRejection(error)) await tell({ kind: "rejected", turn });
    throw error;
  }
  // A smart account's wallet may answer with an id of its own.
  if (/^0x[0-9a-f]{64}$/i.test(hash)) await tell({ kind: "sent", turn, hash });
}

/** @param {Step} step */
const isCurrent = (step) => ["ready", "handed", "sent"].includes(step.status);

/**
 * @param {Step} step
 * @param {number} index
 */
const stepItem = (step, index) =>
  h(
    "li",
    { "aria-current": isCurrent(step) && "step", "data-status": step.status },
    h("span", { class: "muted" }, `${index + 1}.`),
    h(
      "div",
      { class: "stack tight" },
      h("p", { class: "says" }, `${capital(step.says)}.`),
      isCurrent(step) &&
        note(
          step.to
            ? ["Your wallet will show the address ", h("code", null, step.to)]
            : "Your wallet will show a new contract.",
        ),
      step.status && h("p", null, tag(statuses[step.status][0], statuses[step.status][1])),
    ),
  );

/** @param {State} shown */
function planCard({ chain, plan }) {
  /** @type {(name: string, value: string | Node) => HTMLElement} */
  const fact = (name, value) => h("div", null, h("dt", null, name), h("dd", null, value));
  return h(
    "section",
    { class: "card" },
    h("h2", null, plan.title),
    h("dl", { class: "facts" }, fact("Chain", chain.name), plan.from && fact("Signed by", h("code", null, plan.from))),
    plan.steps && h("ol", { class: "steps" }, plan.steps.map(stepItem)),
    plan.notes &&
      h(
        "ul",
        { class: "bullets" },
        plan.notes.map((text) => h("li", null, text.trim().replace(/ {2,}/, ": "))),
      ),
  );
}

/** @param {State} shown */
function actions(shown) {
  const { connected, wallets } = local;
  const steps = shown.plan.steps ?? [];
  const index = steps.findIndex(isCurrent);
  const status = steps[index]?.status;
  const cancel = button("Cancel", () => attempt(shown, () => tell({ kind: "cancel" })));
  /** @type {(text: string, ...buttons: HTMLElement[]) => HTMLElement[]} */
  const offer = (text, ...buttons) => [
    h("p", { role: "status" }, text),
    h("div", { class: "buttons" }, buttons, cancel),
  ];
  const choices = (/** @type {Wallet[]} */ among, kind = "") =>
    among.map((wallet) =>
      button(`Connect ${wallet.info.name}`, () => attempt(shown, () => connect(shown, wallet)), kind),
    );

  if (status === "sent") return offer("The wallet has sent it. You may speed it up there.");
  if (local.busyIn === shown.turn) return offer("Answer in your wallet.");
  if (wallets.size === 0) return offer("No wallet was found. Open this page's URL in the browser that has yours.");
  if (!connected) return offer("Connecting signs nothing.", ...choices([...wallets.values()], "primary"));
  if (!status) return offer("Reading the chain.");
  const send = () => attempt(shown, () => sign(shown, connected));
  if (status === "handed") {
    return offer(
      "Your wallet was given this step. Ask again only if it shows no such request and no such transaction.",
      button("Ask again", send),
    );
  }
  const others = choices([...wallets.values()].filter((wallet) => wallet !== connected));
  return offer("Your wallet will ask you to confirm.", button(`Sign step ${index + 1}`, send, "primary"), ...others);
}

/** @param {State} shown */
const ending = ({ error }) =>
  h(
    "div",
    { "data-ended": error ? "failed" : "done" },
    error
      ? notice("bad", capital(error))
      : h(
          "p",
          { role: "status" },
          h("strong", null, "Done."),
          " You can close this page, and go back to the terminal.",
        ),
  );

function draw() {
  if (!state) return;
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const hadFocus = main.contains(document.activeElement);
  fill(
    main,
    h("h1", null, "Sign with your wallet"),
    planCard(state),
    local.trouble && !state.ended && notice("bad", local.trouble),
    h("div", { class: "stack", id: "actions", tabindex: -1 }, state.ended ? ending(state) : actions(state)),
  );
  // Not a button, which a second press of Enter would then sign with.
  if (hadFocus) document.getElementById("actions")?.focus();
}

async function refresh() {
  const before = JSON.stringify(state);
  const fresh = await fetch("state")
    .then((response) => response.json())
    .catch(() => state && { ...state, ended: true, error: "The command has ended. The terminal says how." });
  if (!state?.ended) state = fresh;
  if (JSON.stringify(state) !== before) draw();
}

findWallets((wallet) => {
  local.wallets.set(wallet.info.uuid, wallet);
  draw();
});
while (!state?.ended) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, 250));
}
