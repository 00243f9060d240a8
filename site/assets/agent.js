// The agent page.

import { agentView } from "./agent/view.js";
import { awaitRecord } from "./check/absent.js";
import { asDesk, parameter } from "./lib/data.js";
import { h } from "./lib/dom.js";
import { Folder } from "./lib/folder.js";
import { deadEnd, start } from "./lib/page.js";

start(async () => {
  const desk = asDesk(parameter("desk"));
  if (!desk) return deadEnd("This link is incomplete", "A link to an agent needs its address, as in ?desk=0x….");
  const folder = new Folder(desk);
  const summary = await folder.summary();
  if (!summary) {
    const explanation = "This site gave no files for an agent with that address.";
    return [awaitRecord(folder, null, 1), deadEnd("No such agent", explanation)];
  }
  document.head.append(h("link", { rel: "alternate", type: "application/atom+xml", href: folder.feed().href }));
  return agentView(folder, summary);
});
