// A stream's events, and the ways in which their pieces add up.

import { isEmpty, isObject, parse, same, TwoReadings } from "./json.js";

/** @import { Json } from "./types.js" */

export const done = "[DONE]";

/**
 * Reads server-sent events, or lines of JSON. Whatever is not JSON stays in its place as text.
 * @param {string} text
 * @returns {Json[]}
 */
export function readEvents(text) {
  const lines = text.split(/\r\n|\r|\n/);
  if (text.startsWith("{")) return lines.filter(Boolean).map((line) => parse(line) ?? line);
  /** @type {Json[]} */
  const events = [];
  /** @type {string[]} */
  let data = [];
  let name = "";
  for (const line of [...lines, ""]) {
    const [, field, value] = /^(data|event): ?(.*)$/s.exec(line) ?? [];
    if (field === "data") data.push(value);
    else if (field === "event") name = value;
    else if (line) events.push(line);
    else {
      events.push(...namedEvent(name, data.join("\n")));
      [name, data] = ["", []];
    }
  }
  return events;
}

/** @type {(name: string, data: string) => Json[]} */
function namedEvent(name, data) {
  // OpenAI's clients stop at any event that starts so.
  if (data.startsWith(done)) return [name && `event: ${name}`, done, data.slice(done.length).trim()].filter(Boolean);
  const event = parse(data) ?? data;
  const named = name !== "" && name !== "message" && name !== event.type && !(name === "error" && event.error);
  // Some clients go by an event's name, and others by its type.
  if (named && event.type) throw new TwoReadings("One of its events has two different names.");
  return [named ? `event: ${name}` : "", event].filter((each) => each !== "");
}

/** Each event has its own value of these, and only the last counts. */
const running = new Set(["usage", "usageMetadata", "created", "created_at", "createTime", "done", "obfuscation", "p"]);

/** These name a thing, so that a later piece repeats them and does not continue them. */
const naming = new Set(["role", "type", "id", "name", "index", "format"]);

/** Adds up the pieces of a stream, and keeps what does not fit. */
export class Joiner {
  /** @type {Json[]} */
  unread = [];

  /**
   * Sets members that every event repeats.
   * @param {Json} target
   * @param {Json} members
   */
  repeat(target, members) {
    for (const [key, value] of Object.entries(members)) {
      if (isEmpty(value)) continue;
      if (running.has(key) || !Object.hasOwn(target, key) || isEmpty(target[key])) target[key] = value;
      else if (!same(target[key], value)) this.unread.push({ [key]: value });
    }
  }

  /**
   * Adds members of which each event has a further piece.
   * @param {Json} target
   * @param {Json} members
   */
  extend(target, members) {
    for (const [key, value] of Object.entries(members)) {
      const held = Object.hasOwn(target, key) ? target[key] : undefined;
      if (naming.has(key)) this.repeat(target, { [key]: value });
      else if (typeof held === "string" && typeof value === "string") target[key] += value;
      else if (Array.isArray(held) && Array.isArray(value)) for (const item of value) held.push(item);
      else if (isObject(held) && isObject(value)) this.extend(held, value);
      else this.repeat(target, { [key]: value });
    }
  }
}

/**
 * The item at the index that a stream gives it, which may be any number.
 * @template T
 * @param {Map<string | undefined, T>} items
 * @param {unknown} index
 * @param {T} initial
 */
export function itemAt(items, index, initial) {
  const key = JSON.stringify(index ?? 0);
  if (!items.has(key)) items.set(key, initial);
  return /** @type {T} */ (items.get(key));
}
