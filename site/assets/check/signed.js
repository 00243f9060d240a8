// The mark of an answer that its provider signed, with the words that the operator put before the model.

import { asObject, asText } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { short } from "../lib/format.js";
import { fold, icon, note, verbatim } from "../lib/parts.js";

/** @import { Report } from "../../verifier/sealbook.js" */
/** @import { Shown } from "../../types.js" */

const longestRequest = 100_000; // bytes

const unseen = () => note("This page could not show the question. Read it before you rely on the answer.");

/**
 * The request is shown as it was sent, since a tidier view could leave out the very part that steers.
 * @param {Uint8Array | null | undefined} request
 */
const requestPart = (request) =>
  request
    ? [
        h("p", null, "This is the request that was signed:"),
        verbatim("The signed request", asText(request.subarray(0, longestRequest))),
        request.length > longestRequest && note("That is only its beginning. The rest could steer the answer too."),
      ]
    : unseen();

/** @param {Uint8Array | undefined} bytes */
function snapshotPart(bytes) {
  const snapshot = asObject(bytes);
  if (!bytes || !snapshot) return unseen();
  const { thesis } = snapshot.agent;
  const earlier = /** @type {{ why: string }[]} */ (snapshot.recentDecisions).map(({ why }) => why);
  return [
    h("p", null, thesis ? "The question held this thesis, in the operator’s words:" : "The question held no thesis."),
    thesis && h("blockquote", null, thesis),
    earlier.length > 0 &&
      fold("It also quoted reasons that the operator gives as earlier answers", [
        earlier.map((why) => h("blockquote", null, why)),
      ]),
    fold("All the data in the question", () => verbatim("The signed snapshot", asText(bytes))),
  ];
}

/**
 * A key that nobody chose to trust gets no mark, since anyone can make one.
 * @param {Report} report
 * @param {Shown} shown the bytes that the report judged
 */
export const signedPart = ({ signed, signer, files }, shown) =>
  signer &&
  h(
    "div",
    { class: "signed stack tight", "data-signed": signed },
    h("h3", null, icon("tick"), signer.model ? "Signed by the provider" : "Signed by the provider’s gateway"),
    h(
      "p",
      null,
      "The provider signed exactly this question and this answer",
      signer.model ? [", as those of ", h("code", null, signer.model), "."] : ". Which model answered is its word.",
    ),
    h(
      "p",
      null,
      "The operator wrote the question, which can steer or dictate the answer, and could have asked more than once.",
    ),
    files.length > 0 ? requestPart(shown.files?.[0]) : snapshotPart(shown.snapshot),
    note(
      "The key, ",
      h("code", { title: signer.key }, short(signer.key)),
      signer.chosenBy === "reader" ? ", is one that you chose to trust." : ", is built into the checker.",
    ),
  );
