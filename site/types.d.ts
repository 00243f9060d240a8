// The published files as the pages read them. docs/reference/files.md describes each.

export interface Site {
  exportedAt?: string | null;
}

export interface Head {
  chainId: number;
  records: number;
  seals?: number;
  /** The RPC that the publisher offers. */
  rpc?: string;
}

export interface Holding {
  token: string;
  symbol: string;
  balance: string;
  priceUsdg: string;
  valueUsdg: string;
  weightBps: number;
  targetBps: number;
}

export interface Valuation {
  priceSource: string;
  totalUsdg: string;
  cashUsdg: string;
  vaultUsdg: string;
  holdings: Holding[];
}

export interface Performance {
  returnBps: number;
  benchmarkReturnBps: number;
  depositedUsdg: string;
  withdrawnUsdg: string;
}

export interface Valued {
  seq: number;
  at: string;
  valuation: Valuation;
  performance?: Performance | null;
}

export interface MandateEntry {
  version: number;
  fingerprint: string;
  fromSeq: number;
  since: string;
}

export interface Summary extends Head {
  forecasts?: number;
  desk: string;
  /** It holds only what head.json says. */
  bare?: boolean;
  name?: string | null;
  strategy?: string | null;
  /** The address whose link preview names the agent. */
  shareUrl?: string | null;
  mode?: string | null;
  advisor?: { mode: string; model: string } | null;
  firstAt?: string;
  lastAt?: string;
  /** The newest record's. */
  version?: number;
  /** The contract's, as it was last read. */
  state?: string | null;
  stateAt?: string | null;
  /** Why the agent has stopped. */
  stopped?: string | null;
  valued?: Valued | null;
  /** What is held after the newest trade or withdrawal. */
  held?: { at: string; valuation: Valuation } | null;
  sealed?: [number, number][];
  lastSeal?: { at?: string | null; recordSeq: number } | null;
  contract?: boolean | null;
  mandates?: MandateEntry[];
}

/** One record's line in the journal. */
export interface Row {
  seq: number;
  at?: string;
  fingerprint?: string;
  snapshot?: string | null;
  outcome?: string;
  mode?: string;
  side?: string | null;
  symbol?: string | null;
  amountIn?: string | null;
  unit?: string | null;
  headline?: string | null;
  advisor?: string | null;
  valueUsdg?: string | null;
  pausedSince?: string | null;
  traded?: boolean;
  status?: string | null;
  flowUsdg?: string | number | null;
  model?: string | null;
  follows?: number | null;
  withheld?: boolean;
  revealed?: boolean;
  partlyPublic?: boolean;
  /** Of a call. */
  httpStatus?: number | null;
  ending?: string | null;
  version?: number;
  offset?: number;
  length?: number;
}

/** For each file of the journal, how many rows it has by outcome and then by asset. */
export type JournalIndex = Record<string, Record<string, number>>[];

export interface Point {
  seq: number;
  at: string;
  valueUsdg: string;
  benchmarkUsdg?: string | null;
  returnBps?: number | null;
  benchmarkReturnBps?: number | null;
  paper?: boolean;
  buys?: number;
  sells?: number;
  tradeSeq?: number | null;
}

/** A record, mandate, snapshot or result as JSON.parse gives it: of any version, and not yet checked. */
// biome-ignore lint/suspicious/noExplicitAny: the pages draw what is there before the verifier has judged its shape
export type Unchecked = any;

/** The exact bytes that a page drew, and so the bytes that it must check. */
export interface Shown {
  record?: Uint8Array;
  snapshot?: Uint8Array;
  mandate?: Uint8Array;
  /** The files of a version 4 record, by the hash that each should have. */
  bodies?: Record<string, Uint8Array>;
  /** The content of each, in the record's order. */
  files?: (Uint8Array | null)[];
}
