/** Loads the verifier, once however often it is called. In a page, it runs in a Web Worker. */
export function load(options?: LoadOptions | WebAssembly.Module): Promise<Sealbook>;

/**
 * Fetches and starts the verifier ahead of load(), unless the reader has asked their browser to save data.
 * Given a decision page, it also fetches the files that its first check will read. It asks no RPC, and never rejects.
 * Any of those that the caller names in `files` are fetched at once, while the module is still arriving.
 */
export function preload(page?: URL | string, files?: readonly URL[]): Promise<void>;

export interface LoadOptions {
  /** sealbook.wasm, compiled already, for a host such as Cloudflare Workers that compiles nothing at run time. */
  module?: WebAssembly.Module;
  /** Told how much of the module has arrived, in bytes. */
  onProgress?: (loaded: number, total: number) => void;
  signal?: AbortSignal;
}

/**
 * A verdict never rejects a promise. Where the command would exit 2 (bad usage, or input that cannot be read),
 * the promise rejects with an Error named "InputError"; when it is aborted, with the signal's reason.
 */
export interface Sealbook {
  /** Checks a proof, a bare record (with `tx`) or a snapshot (with `name`), or the URL of one or of a decision page. */
  verify(target: Json | URL, options?: VerifyOptions): Promise<Report>;
  /** Checks a whole history, from the URL of data/<desk>. */
  audit(desk: URL | string, options?: AuditOptions): Promise<AuditReport>;
  /** Audits a history, and scores all its sealed forecasts by the chain's price feeds. */
  score(desk: URL | string, options?: ScoreOptions): Promise<ScoreReport>;
  /** Works out a Desk's value and return from the chain alone. The target is its address, or a URL that `audit` takes. */
  statement(target: URL | string, options?: StatementOptions): Promise<Statement>;
  /** Lists the other Desks that were deployed by an address that has signed for this one. The target is as above. */
  otherDesks(target: URL | string, options?: Omit<StatementOptions, "trustFeed" | "at">): Promise<OtherDesks>;
  /** Writes a verified statement's entries as CSV. Without `for` it reads their gas, and rejects if the RPC is down. */
  statementCsv(statement: Statement, options?: CsvOptions): Promise<string>;
  /** Gives the proof file of a decision page, with the record's public files, unchecked. */
  proof(page: URL | string, options?: Pick<VerifyOptions, "shown" | "signal">): Promise<Uint8Array<ArrayBuffer>>;
  /** Gives the RFC 8785 bytes of any JSON value. */
  canon(json: Json): Promise<Uint8Array<ArrayBuffer>>;
  /** Validates a record and gives its fingerprint. May also reject with "InvalidRecordError" or "NewerVersionError". */
  hash(record: Json): Promise<string>;
  /** The SHA-256 of the wasm module that these scripts were built with, as `sealbook version` prints it. */
  readonly sha256: string;
}

/** A file's bytes, or its text. */
export type Json = Uint8Array | ArrayBuffer | string;

interface CommonOptions {
  /** The reader's own choice of RPCs, which replaces the built-in one. All must answer and agree. */
  rpc?: readonly (string | URL)[];
  /** RPCs that a site or a link offers. They are asked beside the built-in one, or alone if on loopback. */
  offeredRpc?: readonly (string | URL)[];
  /** The address that the reader expects. Another desk's record is "failed". */
  desk?: string;
  /** Providers' keys, in hex, whose signatures of answers count beside the built-in ones. Never pass one that a site offers. */
  trustKey?: string | readonly string[];
  /** Told of each check as it completes. */
  onCheck?: (check: Check) => void;
  /** Told every few seconds while an RPC is away or bans this machine. It is given up after `limit` seconds. */
  onWaiting?: (waiting: { rpc: string; waited: number; limit: number }) => void;
  signal?: AbortSignal;
}

export interface VerifyOptions extends CommonOptions {
  /** The sealing transaction's hash. */
  tx?: string;
  /** A seal short of this is "inconclusive". */
  finality?: "safe" | "finalized";
  /** The file name of a snapshot that is given as bytes. */
  name?: string;
  /** What a page has drawn. Each is judged in place of what the target holds. */
  shown?: {
    record?: Json | null;
    snapshot?: Json | null;
    mandate?: Json | null;
    /** The contents of a version 4 record's files, in its order. */
    files?: readonly (Json | null | undefined)[];
  };
  /**
   * The site that publishes a record given as bytes. Its files are read there, and its seal if it names none.
   * For a snapshot, the record that names it is looked for there, and checked.
   */
  site?: URL | string;
}

export interface AuditOptions extends CommonOptions {
  /** Leaves out the files that the records name: prompts, answers, snapshots and mandates. */
  recordsOnly?: boolean;
  /** Also runs the rules again and checks the facts, for every record. */
  deep?: boolean;
  /** A deep audit that reads blocks, pool prices and old state only for every trade and so many records at random. */
  sample?: number;
  /** A fingerprint kept from an earlier audit. A history without it is "failed". */
  expect?: string;
  /** With `recordsOnly`, how many threads scan records, where there are Web Workers. The default is one a core, up to 4. */
  threads?: number;
  onProgress?: (progress: Progress) => void;
}

export type ScoreOptions = Omit<AuditOptions, "recordsOnly" | "deep" | "sample" | "threads">;

export interface Progress {
  /** "chain" counts the contract's actions. A deep audit then has the statement's three phases, before "records". */
  phase: "chain" | "logs" | "prices" | "times" | "records";
  done: number;
  total: number;
}

export type Verdict = "verified" | "failed" | "unsealed" | "inconclusive";

export interface Check {
  id: string;
  status: "pass" | "fail" | "unknown" | "skip";
  title: string;
  /** What was found; for a fault, the evidence. */
  detail: string;
}

/** Its sentences may quote a record: show them as text, never as markup. */
interface Findings {
  verdict: Verdict;
  checks: Check[];
  chainId: number | null;
  desk: string | null;
  /** The events of unknown code are only that contract's word. */
  code: "recognised" | "unknown";
  rpcs: { url: string; chosenBy: "reader" | "built-in" | "publisher" }[];
  /**
   * On a chain with no built-in RPC, the URL of the publisher's, which could invent the whole chain and so was not asked.
   * If the reader chooses it, check again with it as `rpc`.
   */
  unaskedRpc: string | null;
  explorer: string | null;
  summary: string;
  /** Must stand beside the verdict wherever a person reads it. The gravest comes first. */
  caveats: { id: string; text: string }[];
  proven: string[];
  notProven: string[];
  /** What the records say, and nothing could check. */
  operatorsWord: string[];
  /** What to do next. */
  next: string;
}

/** As `sealbook verify --json` prints it. */
export interface Report extends Findings {
  kind: "record" | "snapshot";
  fingerprint: string | null;
  seq: number | null;
  /** The SHA-256 of the snapshot's bytes, if there was one to check. */
  snapshot: string | null;
  trade: "matched" | "none" | "not_shown" | null;
  /** Who signed the question and the answer. "gateway" is the provider's. An unknown key proves nothing: show no mark for it. */
  signed: "model" | "gateway" | "unknown_key" | null;
  /** The trusted key that signed. `model` is null for the provider's gateway. */
  signer: { key: string; model: string | null; chosenBy: "reader" | "built-in" } | null;
  /** From the record in question to the one whose fingerprint is on the chain. */
  walk: { seq: number; fingerprint: string }[];
  seal: Seal | null;
  /** The transaction in which the seal was looked for, also when it was not found there. */
  txHash: string | null;
  /** Those that a version 4 record names, in its order. `sha256` is the content's, and null while it is private. */
  files: {
    name: string;
    sha256: string | null;
    status: "matched" | "withheld" | "not_supplied" | "missing" | "changed";
  }[];
  /** The record came to be between these two block times. */
  notBefore: string | null;
  sealedAt: string | null;
  /** Sealed over 26 hours after its date, or for version 4 over an hour. */
  late: boolean;
  finality: "latest" | "safe" | "finalized" | null;
  /** When a running agent will have sealed an unsealed record. */
  sealDue: string | null;
}

export interface Seal {
  txHash: string;
  blockNumber: number;
  blockHash: string;
  /** The transaction on a known chain's explorer. */
  url: string | null;
  event: "Bought" | "Sold" | "Swept" | "Redeemed" | "Checkpoint";
  chainSeq: number;
  token: string | null;
  /** Decimals, in whole units. */
  amountIn: string | null;
  amountOut: string | null;
}

/** As `sealbook audit --json` prints it. */
export interface AuditReport extends Findings {
  deep: boolean;
  /** The files that the records name were not read. */
  recordsOnly: boolean;
  records: number;
  /** The contract's seq(). */
  actions: number;
  /** The newest record that the verdict vouches for, or 0. */
  sealedThrough: number;
  sealedFingerprint: string | null;
  firstBad: number | null;
  /** The record that was most likely changed: `firstBad`, or the one before it. */
  suspect: number | null;
  /** What the newest sealed record says of the desk's money. No verdict vouches for it. */
  claim: {
    seq: number;
    decidedAt: string;
    mode: string;
    paper: boolean;
    valueUsdg: string | null;
    returnBps: number | null;
  } | null;
  /** How many records were drawn, and how many were compared with their blocks, trades included. */
  sample: { size: number; checked: number } | null;
  /** Private files that are not revealed. It is 0 with `recordsOnly`. */
  withheld: number;
  unsealed: number;
  /** The answers that the records give. This and the next two are null with `recordsOnly`. */
  answers: number | null;
  /** Those that a trusted key signed. A response counts once. */
  signedAnswers: number | null;
  unknownKeyAnswers: number | null;
  /** Trades and vault moves that the owner made by hand. */
  unrecorded: number;
  /** ACTED… records with no trade or vault move of their own. */
  notShown: number;
  /** A deep audit held every record's balances against the chain. */
  balancesChecked: boolean;
  /** Null unless the audit is deep and the statement is verified. */
  statement: Statement | null;
}

export interface StatementOptions extends Pick<CommonOptions, "rpc" | "offeredRpc" | "onWaiting" | "signal"> {
  /** The chain of a target that is an address. The default is that of `rpc`, or else Robinhood Chain. */
  chainId?: number;
  /** Picks one of a site's desks. */
  desk?: string;
  /** Feeds that the reader accepts though they are not built in. See `Statement.untrustedFeeds`. */
  trustFeed?: readonly string[];
  /** When claims were made, for `Statement.earlier`: a record's `decidedAt`, and the number of the block that it read. */
  at?: readonly { time: string; block?: number | null }[];
  onProgress?: (progress: {
    phase: "logs" | "prices" | "times" | "gas" | "others";
    done: number;
    total: number;
  }) => void;
}

export interface CsvOptions extends Omit<StatementOptions, "chainId" | "desk" | "trustFeed" | "at"> {
  /** The tax tool whose columns and dates to write. */
  for?: "koinly" | "cointracker";
}

export interface OtherDesks extends Pick<Findings, "summary" | "chainId" | "desk" | "rpcs"> {
  verdict: "verified" | "inconclusive";
  /** What the search cannot show. It must stand beside the list. */
  limit: string;
  /** Each with the number of transactions that it has ever sent. The first 1,000 are searched. */
  signers: { address: string; transactions: number }[];
  desks: { desk: string; deployer: string; nonce: number }[];
}

/**
 * As `sealbook statement --json` prints it. Amounts are decimals in whole units, and returns are in basis points.
 * When the verdict is "inconclusive", the figures are null and the lists are empty.
 */
export interface Statement
  extends Pick<Findings, "summary" | "caveats" | "chainId" | "desk" | "rpcs" | "unaskedRpc" | "explorer"> {
  verdict: "verified" | "inconclusive";
  /** If not empty, why it is inconclusive: only the desk's owner vouches for these feeds. `trustFeed` accepts one. */
  untrustedFeeds: { token: string; symbol: string; feed: string }[];
  /** The block that it is as of, and that block's time. */
  block: number | null;
  time: string | null;
  owner: string | null;
  operator: string | null;
  /** A closed desk holds under 1 USDG, and is paused or has no operator. */
  state: "live" | "paused" | "no_operator" | "seal_only" | "closed" | null;
  /** "known" if every feed is built in. */
  prices: "known" | "owner" | null;
  /** The time of the oldest answer behind the value. */
  pricesAt: string | null;
  since: string | null;
  valueUsdg: string | null;
  depositedUsdg: string | null;
  withdrawnUsdg: string | null;
  /** Show the gain and the average value wherever the return is shown: 100% on 2 USDG is easy. */
  gainUsdg: string | null;
  averageValueUsdg: string | null;
  /** By how much the fills together beat the feeds, which the gain leaves out. */
  fillSurplusUsdg: string | null;
  /**
   * The return to show: the desk's own, or its follower's where that is over 1% lower.
   * This and the other figures below are null if the desk never held anything.
   */
  returnBps: number | null;
  /** Time-weighted, over the time that the desk was funded. */
  ownReturnBps: number | null;
  followerReturnBps: number | null;
  /** The sentence that explains the follower. */
  follower: string;
  fundedDays: number | null;
  /** Of SPY's feed while the desk was funded; also null where there is none. */
  benchmarkReturnBps: number | null;
  /** Never negative. */
  maxDrawdownBps: number | null;
  /** The desk's own return less its follower's. */
  fillGainBps: number | null;
  holdings: Holding[];
  /** Each New York close, with returns since the start. */
  days: (Period & { date: string })[];
  /** Each month, such as "2026-09", with its own returns. */
  months: (Period & { month: string })[];
  entries: Entry[];
  /**
   * What a statement would have said at each of the option `at`, from the prices known by then. In an audit, it is
   * for the newest sealed record that claims a real return, and for the newest of all.
   */
  earlier: (Period & { ownReturnBps: number })[];
  /** Null but in `sealbook statement --others`. */
  others: OtherDesks | null;
}

export interface Amount {
  token: string;
  /** The token's address, unless it has a plain name of its own. */
  symbol: string;
  amount: string;
}

export interface Holding extends Amount {
  kind: "cash" | "vault" | "token";
  priceUsdg: string | null;
  priceAt: string | null;
  valueUsdg: string;
  weightBps: number;
}

export interface Period {
  time: string;
  valueUsdg: string;
  returnBps: number;
  benchmarkReturnBps: number | null;
}

export interface Entry {
  /** A "loss" left the desk with no withdrawal. "dust" is tiny flows taken together. */
  kind: "deposit" | "withdrawal" | "buy" | "sell" | "sweep" | "redeem" | "loss" | "dust";
  time: string;
  block: number;
  txHash: string | null;
  /** The contract's, of a trade or a vault move. */
  seq: number | null;
  by: "owner" | "operator" | null;
  sent: Amount | null;
  received: Amount | null;
  /** A fill's own price, or the feed's for a flow. */
  priceUsdg: string | null;
  valueUsdg: string;
  /** How much counts as paid in, or as taken out if negative. */
  depositUsdg: string;
  /** These two are as of just after the entry. */
  deskValueUsdg: string;
  returnBps: number;
}

/** As `sealbook score --json` prints it. The counts are null unless the verdict is "verified". */
export interface ScoreReport extends Findings {
  right: number | null;
  wrong: number | null;
  /** Forecasts that said one half. */
  even: number | null;
  /** Ended, and their probability is not shown. Each has the worst score. */
  hidden: number | null;
  open: number | null;
  void: number | null;
  /** How many of those that are neither open nor void ended higher. */
  rose: number | null;
  /** The Brier score in ten-thousandths: 0 is perfect, and always saying one half gets 2,500. */
  brierBps: number | null;
  forecasts: Forecast[];
  /** Up to when the feeds were read. */
  time: string | null;
  /** The audit that the score rests on. */
  audit: AuditReport;
}

export interface Forecast {
  seq: number;
  status: "void" | "open" | "hidden" | "even" | "right" | "wrong";
  /** Why it is void, as a code and in words. */
  reason: string | null;
  detail: string | null;
  feed: string | null;
  /** On a chain with no built-in feeds, this is the forecaster's word. */
  symbol: string | null;
  /** The probability that it gave to a rise, in basis points. */
  upBps: number | null;
  sealedAt: string;
  until: string | null;
  /** The feed's first answer over a minute after the seal, in dollars. */
  fromAt: string | null;
  fromPrice: string | null;
  /** Its first answer after `until`. */
  toAt: string | null;
  toPrice: string | null;
  /** Whether the price ended higher. Null for one that is void or open. */
  rose: boolean | null;
}
