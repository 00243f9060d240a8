/** JSON from a body, of any shape. */
// biome-ignore lint/suspicious/noExplicitAny: nothing is known of it
export type Json = any;

export interface Part {
  type: "text" | "reasoning" | "refusal" | "call" | "result" | "media" | "citation" | "json";
  /** The words, a call's arguments, or the JSON that was not understood. */
  text?: string;
  /** The tool's name, or a cited source's title. */
  name?: string;
  /** Ties a tool's result to its call. */
  id?: string;
  /** A result's content. */
  parts?: Part[];
  /** The result is marked as an error. */
  failed?: boolean;
  /** The call that a result answers, where only one can be meant. */
  answers?: Part;
  mediaType?: string;
  /** Embedded media, in base64. */
  data?: string;
  url?: string;
  /** The members that none of the above holds. */
  rest?: Json;
}

export interface Turn {
  /** "system", "user", "assistant" and "tool" whatever the API calls them, any other role as it came, or null if none is known. */
  role: string | null;
  name?: string;
  parts: Part[];
  /** Why the model ended. */
  stop?: string;
  rest?: Json;
}

export interface Tokens {
  input?: number;
  cached?: number;
  output?: number;
  reasoning?: number;
}

export interface Conversation {
  turns: Turn[];
  /** The body's other members. */
  rest?: Json;
}

export interface Answer extends Conversation {
  model?: string;
  tokens?: Tokens;
  error?: Json;
  stream?: Omit<Joined, "whole">;
}

/** A stream, as the object that its API gives when it does not stream. */
export interface Joined {
  whole: Json;
  /** It has its last event. */
  finished: boolean;
  /** What has no place in the whole. */
  unread: Json[];
  /** What came after its last event. */
  after: Json[];
}

/** How to read one provider's bodies. */
export interface API {
  isRequest(body: Json): boolean;
  readRequest(body: Json): Conversation;
  isAnswer(body: Json): boolean;
  readAnswer(body: Json): Answer;
  isEvent(event: Json): boolean;
  /** Takes no event past the last one. */
  join(events: Json[]): Omit<Joined, "after">;
  isLast(event: Json): boolean;
}
