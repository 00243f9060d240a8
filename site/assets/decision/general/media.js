// An image or another file inside a conversation. Nothing is fetched for it.

import { h, save } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { button, note } from "../../lib/parts.js";
import { codeBlock } from "./text.js";

/** @import { Part } from "../../conversation/types.js" */

const widest = 1200;

/** @param {string} data in either alphabet of base64 */
function decoded(data) {
  try {
    return Uint8Array.from(atob(data.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  } catch {
    return null;
  }
}

/**
 * A bitmap can be made only of a raster image, so no markup, script or link in the file has any effect.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
async function picture(bytes) {
  const bitmap = await createImageBitmap(new Blob([bytes]));
  const scale = Math.min(1, widest / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * scale));
  const canvas = h("canvas", { class: "picture", width, height, role: "img", "aria-label": "An embedded image" });
  canvas.getContext("2d")?.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return canvas;
}

/** @param {Part} part */
export function mediaView({ mediaType = "of no stated type", data, url }) {
  if (data === undefined)
    return [note("A file at this address, which this page does not fetch:"), codeBlock("Address", url ?? "")];
  const bytes = decoded(data);
  if (!bytes) return [note(`An embedded file (${mediaType}) that is not in base64:`), codeBlock("The file", data)];
  const view = h(
    "div",
    { class: "stack tight" },
    note(`An embedded file (${mediaType}) of ${plural(bytes.length, "byte")}.`),
    button("Download it", () => save("embedded-file", "application/octet-stream", [bytes]), "small"),
  );
  if (mediaType.startsWith("image")) {
    picture(bytes).then(
      (canvas) => view.prepend(canvas),
      () => view.prepend(note("This image cannot be shown here.")),
    );
  }
  return view;
}
