// One desk's published folder, on this site or another: its files, and the addresses of its pages.

import { asObject, asSHA256, bytesOf, get, readJSON, thisSite } from "./data.js";
import { paths, perFile } from "./formats.js";

/** @import { Head, Row, Summary } from "../../types.js" */

const newline = 0x0a;

/** @param {number} seq */
export const fileOf = (seq) => Math.floor((seq - 1) / perFile);

/**
 * Whether the site lists a record as sealed.
 * @param {Summary} summary
 * @param {number} seq
 */
export const listedAsSealed = (summary, seq) =>
  Array.isArray(summary.sealed) && summary.sealed.some((range) => range?.[0] <= seq && seq <= range[1]);

/**
 * The lines of a file of records. A last line that is cut off counts as missing.
 * @param {Uint8Array} bytes
 */
function lines(bytes) {
  const found = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(newline, start);
    const line = bytes.subarray(start, end < 0 ? bytes.length : end);
    if (end < 0 ? asObject(line) : line.some((byte) => byte > 0x20)) found.push(line);
    start += line.length + 1;
  }
  return found;
}

export class Folder {
  /**
   * The journal file last asked for, which several parts of a page want. A new summary puts it out of date.
   * @type {{ file: number, rows: Promise<Row[] | null> } | null}
   */
  #journal = null;

  /**
   * @param {string} desk
   * @param {URL} [site] its root
   * @param {string[]} [offeredRpc] the RPCs that the link offers. Its writer chose them, not the reader.
   */
  constructor(desk, site = thisSite, offeredRpc = new URLSearchParams(location.search).getAll("rpc")) {
    this.desk = desk;
    this.site = site;
    this.offeredRpc = offeredRpc;
    this.elsewhere = site.href !== thisSite.href;
  }

  /** @param {string} [path] within the folder */
  url(path) {
    return new URL(`${paths.desk(this.desk)}${path ? `/${path}` : ""}`, this.site);
  }

  /**
   * The address of a decision's page, or with no seq of the agent's. The verifier expects the desk and seq in it.
   * @param {number} [seq]
   */
  page(seq) {
    const page = new URL(this.#path(seq), this.site);
    for (const rpc of this.offeredRpc) page.searchParams.append("rpc", rpc);
    return page;
  }

  /**
   * Where a reader goes to see that page. Another site's opens in this site's verifier, which the reader chose to trust.
   * @param {number} [seq]
   */
  link(seq) {
    return this.elsewhere ? `verify.html?${new URLSearchParams({ url: this.page(seq).href })}` : this.#path(seq);
  }

  /** @param {number} [seq] */
  #path(seq) {
    return seq === undefined ? `agent.html?desk=${this.desk}` : `decision.html?desk=${this.desk}&seq=${Number(seq)}`;
  }

  /**
   * The files that the check of a sealed record is likeliest to read. One that waits for its seal needs them fresh.
   * @param {Summary} summary
   * @param {number} seq
   */
  wayToSeal(summary, seq) {
    if (!listedAsSealed(summary, seq)) return [];
    const files = [paths.head, paths.records(fileOf(seq)), paths.seals(fileOf(summary.seals ?? 1))];
    return files.map((path) => this.url(path));
  }

  feed() {
    return this.url(paths.feed);
  }

  /** @param {string} path */
  json(path) {
    return readJSON(this.url(path));
  }

  /** @returns {Promise<Head | null>} null when the desk is not published there */
  async head() {
    const head = await this.json(paths.head);
    return Number.isSafeInteger(head?.records) ? head : null;
  }

  /**
   * The summary is bare if the folder has only the files that a checker needs, or summary.json could not be read.
   * @returns {Promise<Summary | null>} null when the desk is not published there
   */
  async summary() {
    this.#journal = null;
    const [head, summary] = await Promise.all([this.head(), this.json(paths.summary).catch(() => null)]);
    if (!head) return null;
    const { chainId, records, seals, rpc } = head;
    return { ...summary, desk: this.desk, chainId, records, seals, rpc, bare: !summary };
  }

  /**
   * @param {number} file
   * @returns {Promise<Row[] | null>}
   */
  rows(file) {
    if (this.#journal?.file !== file) {
      this.#journal = { file, rows: this.json(paths.journal(file)).then((journal) => journal?.rows ?? null) };
      this.#journal.rows.catch(() => {
        this.#journal = null;
      });
    }
    return this.#journal.rows;
  }

  /** @param {number} seq */
  async row(seq) {
    const rows = await this.rows(fileOf(seq)).catch(() => null);
    return (Array.isArray(rows) && rows.find((row) => row?.seq === seq)) || null;
  }

  /**
   * One record's published bytes. Where the journal says which part of the file they are, only that part is fetched.
   * @param {number} seq
   * @returns {Promise<Uint8Array | null>}
   */
  async record(seq) {
    const row = await this.row(seq);
    const url = this.url(paths.records(fileOf(seq)));
    let response = null;
    if (typeof row?.offset === "number" && typeof row.length === "number") {
      // With the newline on each side, which shows that the range is one whole line.
      const before = Math.min(row.offset, 1);
      const headers = { Range: `bytes=${row.offset - before}-${row.offset + row.length}` };
      response = await get(url, { headers, cache: "no-store" }).catch(() => null);
      if (response?.status === 206) {
        const part = new Uint8Array(await response.arrayBuffer());
        const line = part.slice(before, -1);
        const whole = (!before || part[0] === newline) && part.indexOf(newline, before) === before + line.length;
        if (whole && asObject(line)?.seq === seq) return line;
        response = null;
      }
    }
    const file = await bytesOf(response ?? (await get(url)));
    return (file && lines(file)[(seq - 1) % perFile]?.slice()) ?? null;
  }

  /** @param {number} file */
  async records(file) {
    const bytes = await bytesOf(await get(this.url(paths.records(file))));
    return bytes && lines(bytes);
  }

  /** @param {number} file */
  async seals(file) {
    const bytes = await bytesOf(await get(this.url(paths.seals(file))));
    return bytes && lines(bytes).map(asObject);
  }

  /** @param {unknown} fingerprint */
  async mandate(fingerprint) {
    if (typeof fingerprint !== "string" || !/^0x[0-9a-f]{64}$/i.test(fingerprint)) return null;
    return bytesOf(await get(this.url(paths.mandate(fingerprint.toLowerCase()))));
  }

  /** @param {unknown} sha256 */
  async snapshot(sha256) {
    return asSHA256(sha256) ? bytesOf(await get(this.url(paths.snapshot(String(sha256))))) : null;
  }

  /**
   * A file that a record of version 4 names.
   * @param {unknown} sha256
   */
  async body(sha256) {
    const response = asSHA256(sha256) && (await get(this.url(paths.body(String(sha256)))));
    // A body may hold any bytes, HTML too, so only its type tells it from a host's front page.
    if (!response || response.headers.get("Content-Type")?.startsWith("text/html")) return null;
    return new Uint8Array(await response.arrayBuffer());
  }
}
