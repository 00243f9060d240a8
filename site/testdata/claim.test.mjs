import assert from "node:assert/strict";
import { test } from "node:test";

globalThis.location = new URL("http://127.0.0.1/agent.html");
const { claimWords, compareClaim } = await import("../assets/agent/claim.js");

const [first, later] = ["2026-09-01T12:00:00Z", "2026-09-20T12:00:00Z"];
const agrees = "It agrees with the blockchain at that time.";

/** The words for a claim of +20% and 1,200 USDG, against a chain that bore that out at first. */
function words({ returnBps = 2000, totalUsdg = "1200", shownBps = 2000, laterValue = "1200", withdrawnAt }) {
  const valuation = { totalUsdg };
  const summary = { valued: { seq: 1, at: first, performance: { returnBps }, valuation }, held: { at: later, valuation } };
  const figures = { returnBps: shownBps, ownReturnBps: 2000 };
  const statement = {
    earlier: [{ ...figures, time: first, valueUsdg: "1200" }, { ...figures, time: later, valueUsdg: laterValue }],
    entries: withdrawnAt ? [{ kind: "withdrawal", time: withdrawnAt }] : [],
  };
  return claimWords(compareClaim({ summary, valued: null, sealed: null }, statement));
}

test("an honest claim agrees, at old prices and just before a withdrawal too", () => {
  assert.equal(words({}), agrees);
  assert.equal(words({ laterValue: "1100" }), agrees);
  assert.equal(words({ laterValue: "0", withdrawnAt: later }), agrees);
});

test("an old value under a new date does not hide a withdrawal", () => {
  assert.equal(words({ laterValue: "0", withdrawnAt: "2026-09-02T12:00:00Z" }), "The blockchain does not bear it out.");
});

test("a return that a follower would not have had is called the Desk's own", () => {
  assert.equal(words({ shownBps: 100 }), "It goes by the Desk’s own return. A follower would have made +1.00% by then.");
});

test("figures that cannot be read agree with nothing, and excuse no other", () => {
  for (const claim of [{ returnBps: "270%" }, { totalUsdg: "9,000" }]) assert.match(words(claim), /not been compared/);
  assert.equal(words({ returnBps: 27_000, totalUsdg: "9,000" }), "The blockchain does not bear it out.");
});
