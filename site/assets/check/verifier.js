// The way to the verifier, which is loaded only once the reader asks for a check.

import { absolute, decisionLink } from "../lib/data.js";

/** @param {import("../../verifier/sealbook.js").LoadOptions} [options] */
export async function verifier(options) {
  const { load } = await import("../../verifier/sealbook.js");
  return load(options);
}

/** The RPCs that the link to this page offers. Whoever wrote the link chose them, not the reader. */
export const linkRPCs = () => new URLSearchParams(location.search).getAll("rpc");

/**
 * The address by which the verifier knows a decision. It expects this desk and this seq.
 * @param {string} desk
 * @param {number} seq
 */
export function decisionTarget(desk, seq) {
  const target = absolute(decisionLink(desk, seq));
  for (const rpc of linkRPCs()) target.searchParams.append("rpc", rpc);
  return target;
}
