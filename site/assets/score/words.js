// A forecast in words, for the agent's page and for its own.

import { h } from "../lib/dom.js";
import { percent, quantity, short } from "../lib/format.js";
import { tag } from "../lib/parts.js";

/** @import { Forecast } from "../../verifier/sealbook.js" */

/** @type {Record<Forecast["status"], [name: string, tone: "" | "good" | "warn", line: string]>} */
const statuses = {
  right: ["Hit", "good", "The price went the way that it said."],
  wrong: ["Miss", "warn", "The price went the other way."],
  hidden: ["Hidden, so a miss", "warn", "Its probability is not shown, so it has the worst score."],
  even: ["Said one half", "", "It leaned neither way."],
  open: ["Still open", "", "Its last price has not come yet."],
  void: ["Does not count", "", ""],
};

/** @param {Forecast} forecast */
export const statusTag = ({ status }) => tag(statuses[status][0], statuses[status][1]);

/** @param {Forecast} forecast */
export const statusLine = ({ status, detail }) => detail ?? statuses[status][2];

/** @param {Pick<Forecast, "symbol" | "feed">} forecast */
export const assetName = ({ symbol, feed }) => symbol ?? (feed ? h("code", { title: feed }, short(feed)) : "No asset");

/** @param {Pick<Forecast, "upBps">} forecast */
export const chance = ({ upBps }) => (upBps === null ? "a withheld chance" : `a chance of ${percent(upBps)}`);

/** @param {string | null} price */
export const dollars = (price) => (price === null ? "–" : `$${quantity(price)}`);
