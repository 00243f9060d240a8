// The typed blocks of content that OpenAI's and Anthropic's APIs have in common, as parts. Each reader takes out the
// members that it knows and hands on the rest, so that nothing is dropped.

import { asText, isEmpty, isObject, leftOver, listOf, optionalText } from "./json.js";

/** @import { Json, Part } from "./types.js" */

/** @type {(value: Json) => Part} */
export const jsonPart = (value) => ({ type: "json", text: JSON.stringify(value) });

/** @type {(part: Part) => Part} */
export const asReasoning = (part) => (part.type === "text" ? { ...part, type: "reasoning" } : part);

/**
 * @param {Json} content text, a block, or a list of either
 * @returns {Part[]}
 */
export const contentParts = (content) => listOf(content).flatMap(blockParts);

/**
 * @param {Json} block
 * @returns {Part[]}
 */
export function blockParts(block) {
  if (typeof block === "string") return block ? [{ type: "text", text: block }] : [];
  if (!isObject(block) || typeof block.type !== "string") return [jsonPart(block)];
  const { type, ...members } = block;
  if (Object.hasOwn(readers, type)) return readers[type](members);
  // The tools that a provider defines each have a type of their own.
  const [, answered] = /^(.+)_(?:call_output|tool_result)$/.exec(type) ?? [];
  if (answered) return result(members, ["mcp", "custom_tool"].includes(answered) ? undefined : answered);
  if (type.endsWith("_call")) return builtInCall(members, type.slice(0, -"_call".length));
  return [jsonPart(block)];
}

/**
 * Parts, with members that belong to the block which held them.
 * @param {Part[]} parts
 * @param {Json} members
 * @returns {Part[]}
 */
function withRest(parts, members) {
  const rest = leftOver(members);
  if (!rest) return parts;
  const last = parts.at(-1);
  return last && !last.rest ? [...parts.slice(0, -1), { ...last, rest }] : [...parts, jsonPart(rest)];
}

/** @type {(members: Json) => Part[]} */
const text = ({ text, annotations, citations, ...rest }) => [
  { type: "text", text: asText(text), rest: leftOver(rest) },
  ...[...listOf(annotations), ...listOf(citations)].map(citation),
];

/** @type {(cited: Json) => Part} */
export function citation(cited) {
  if (!isObject(cited)) return jsonPart(cited);
  const { url_citation: inner, ...outer } = cited;
  if (isObject(inner) && Object.keys(outer).every((key) => key === "type")) return citation(inner);
  const { url, title, cited_text: quoted, ...rest } = cited;
  return {
    type: "citation",
    url: optionalText(url),
    name: optionalText(title),
    text: optionalText(quoted),
    rest: leftOver(rest),
  };
}

/**
 * A call, whose arguments each API puts in a member of its own.
 * @type {(members: Json) => Part[]}
 */
export function call({ name, ...members }) {
  const [id, withoutID] = take(members, "call_id", "id");
  const [given, rest] = take(withoutID, "arguments", "input", "args");
  return [{ type: "call", name: optionalText(name), id: optionalText(id), text: asText(given), rest: leftOver(rest) }];
}

/** @type {(members: Json, name: string) => Part[]} */
function builtInCall(members, name) {
  const [id, given] = take(members, "call_id", "id");
  const [action, rest] = take(given, "action", "operation", "queries", "code");
  return [{ type: "call", name, id: optionalText(id), text: asText(action), rest: leftOver(rest) }];
}

/** @type {(members: Json, name?: string) => Part[]} */
export function result({ is_error: failed, ...members }, name) {
  const [id, withoutID] = take(members, "tool_use_id", "tool_call_id", "call_id", "id");
  const [content, rest] = take(withoutID, "content", "output");
  if (typeof failed !== "boolean") rest.is_error = failed;
  const parts = contentParts(content);
  return [{ type: "result", name, id: optionalText(id), parts, failed: failed === true, rest: leftOver(rest) }];
}

/**
 * The first of these members that is there, and all the others.
 * @param {Json} members
 * @param {...string} keys
 * @returns {[Json, Json]}
 */
export function take(members, ...keys) {
  const key = keys.find((each) => members[each] !== undefined && members[each] !== null) ?? keys[0];
  const { [key]: value, ...rest } = members;
  return [value, rest];
}

/**
 * @param {Json} source a URL, which may hold the data itself
 * @param {Json} members
 * @returns {Part}
 */
function linked(source, members) {
  const url = asText(source);
  const embedded = /^data:([\w/+.-]+);base64,/.exec(url);
  const rest = leftOver(members);
  return embedded
    ? { type: "media", mediaType: embedded[1], data: url.slice(embedded[0].length), rest }
    : { type: "media", url, rest };
}

/** @type {(mediaType: Json, data: Json, members?: Json) => Part} */
export const embedded = (mediaType, data, members = {}) => ({
  type: "media",
  mediaType: optionalText(mediaType),
  data: asText(data),
  rest: leftOver(members),
});

/**
 * A reader for a block whose content is an object in the member named as its type.
 * @param {string} type
 * @param {(inner: Json) => Part[]} read
 * @returns {(members: Json) => Part[]}
 */
const nested =
  (type, read) =>
  ({ [type]: inner, ...rest }) =>
    isObject(inner) ? withRest(read(inner), rest) : [jsonPart({ type, [type]: inner, ...rest })];

/** @type {(members: Json) => Part[]} */
function image({ image_url: source, ...rest }) {
  if (!isObject(source)) return [isEmpty(source) ? jsonPart({ type: "input_image", ...rest }) : linked(source, rest)];
  const { url, ...inner } = source;
  return withRest([linked(url, inner)], rest);
}

/** @type {(type: string) => (members: Json) => Part[]} */
const sourced =
  (type) =>
  ({ source, ...rest }) => {
    const { type: how, media_type: mediaType, data, ...inner } = isObject(source) ? source : {};
    return how === "base64"
      ? withRest([embedded(mediaType, data, inner)], rest)
      : [jsonPart({ type, source, ...rest })];
  };

/** @type {(members: Json) => Part[]} */
const file = ({ file_data: data, ...rest }) => [
  isEmpty(data) ? jsonPart({ type: "file", ...rest }) : linked(data, rest),
];

/** @type {(members: Json) => Part[]} */
export const audio = ({ transcript, data, ...rest }) =>
  withRest([...contentParts(transcript), ...(isEmpty(data) ? [] : [embedded("audio", data)])], rest);

/** @type {Record<string, (members: Json) => Part[]>} */
const readers = {
  text,
  input_text: text,
  output_text: text,
  summary_text: text,
  reasoning_text: text,
  refusal: ({ refusal, ...rest }) => [{ type: "refusal", text: asText(refusal), rest: leftOver(rest) }],
  thinking: ({ thinking, ...rest }) => withRest(contentParts(thinking).map(asReasoning), rest),
  reasoning: ({ summary, content, ...rest }) => {
    const parts = [...contentParts(summary), ...contentParts(content)].map(asReasoning);
    return withRest(parts.length > 0 ? parts : [{ type: "reasoning", text: "" }], rest);
  },
  tool_use: call,
  server_tool_use: call,
  mcp_tool_use: call,
  mcp_call: call,
  function_call: call,
  custom_tool_call: call,
  tool_result: (members) => result(members),
  function_call_output: (members) => result(members),
  image_url: image,
  input_image: image,
  image: sourced("image"),
  document: sourced("document"),
  file: nested("file", file),
  input_file: file,
  input_audio: nested("input_audio", audio),
  image_generation_call: ({ result: data, ...rest }) => [
    ...builtInCall(rest, "image_generation"),
    ...(isEmpty(data) ? [] : [embedded("image", data)]),
  ],
};
