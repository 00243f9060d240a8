// Price feeds that only a Desk's owner vouches for, which a statement uses only if the reader accepts them.

import { h } from "../lib/dom.js";
import { button, facts, note } from "../lib/parts.js";

export class FeedChoice {
  /** @type {string[]} */
  accepted = [];

  /**
   * @param {import("../../verifier/sealbook.js").Statement} statement
   * @param {() => unknown} checkAgain
   */
  offer({ untrustedFeeds }, checkAgain) {
    const accept = () => {
      this.accepted = [...this.accepted, ...untrustedFeeds.map(({ feed }) => feed)];
      checkAgain();
    };
    return (
      untrustedFeeds.length > 0 &&
      h(
        "div",
        { class: "aside stack tight" },
        facts(untrustedFeeds.map(({ symbol, feed }) => [`The price of ${symbol}`, h("code", null, feed)])),
        note("Whoever made such a feed can make it give any price. Accept one only if you know who publishes it."),
        button("Check with these feeds", accept),
      )
    );
  }
}
