import type { Report } from "./sealbook.js";

/** <sealbook-check src="…">. Importing this module defines it. */
export interface SealbookCheck extends HTMLElement {
  /** The URL of a decision page or a proof. */
  src: string;
  /** Does what pressing Check it does. Gives null if no verdict was reached. */
  check(): Promise<Report | null>;
}

declare global {
  interface HTMLElementTagNameMap {
    "sealbook-check": SealbookCheck;
  }
  interface GlobalEventHandlersEventMap {
    "sealbook-report": CustomEvent<Report>;
  }
}
