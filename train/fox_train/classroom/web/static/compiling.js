// Saying why an answer is slow, when the server is compiling.

import { ask } from "./api.js";
import { byId } from "./dom.js";

const POLL_MS = 1000;

const awaited = new Set();
let isWatching = false;

async function watch() {
  isWatching = true;
  do {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const status = awaited.size && (await ask("/status").catch(() => null));
    byId("compiling").hidden = !(status?.compiling && awaited.size);
  } while (awaited.size);
  isWatching = false;
}

/** While anything is awaited, the page asks why. */
export function setAwaited(thing, isAwaited) {
  if (isAwaited) awaited.add(thing);
  else awaited.delete(thing);
  if (!awaited.size) byId("compiling").hidden = true;
  else if (!isWatching) watch();
}

/** As `ask`, for what may need code that the server has not run before. */
export function askPatiently(path, body) {
  const answer = ask(path, body).finally(() => setAwaited(answer, false));
  setAwaited(answer, true);
  return answer;
}
