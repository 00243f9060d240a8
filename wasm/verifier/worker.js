// Runs an engine for thread.js.

import { Engine } from "./engine.js";

/** @type {Engine} */
let engine;
/** @type {Map<number, AbortController>} */
const running = new Map();

self.onmessage = async ({ data: { module, id, job, abort } }) => {
  if (module) {
    engine = new Engine(module);
    return;
  }
  if (abort) {
    running.get(id)?.abort();
    return;
  }
  const controller = new AbortController();
  running.set(id, controller);
  try {
    const bytes = await engine.run(job, {
      signal: controller.signal,
      emit: (event, value) => self.postMessage({ id, event, value }),
    });
    self.postMessage({ id, bytes }, { transfer: [bytes.buffer] });
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    self.postMessage({ id, error: { name, message } });
  } finally {
    running.delete(id);
  }
};

self.postMessage("started");
