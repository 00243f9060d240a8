// A Desk's owner and operator, as the blockchain gives them.

import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { facts, note } from "../lib/parts.js";

/** No key is known for these, so whoever names one gives the role up. */
const nobody = /^0x0*(dead)?$/i;

/** @param {string | null} address */
const holder = (address) => (!address || nobody.test(address) ? "Nobody" : h("code", null, address));

/** @param {import("../../verifier/sealbook.js").Statement} statement */
export const roles = ({ owner, operator, time }) =>
  h(
    "div",
    { class: "roles" },
    facts([
      ["Owner, who controls the Desk", holder(owner)],
      ["Operator, who signs for the agent", holder(operator)],
    ]),
    note(`From the blockchain, as of ${moment(time)}. Any address can be named for either, without its consent.`),
  );
