// Speaking to the server. What is safe to ask twice is asked again when no answer gets through.

// Before each further try: about eight seconds in all.
const WAITS_MS = [250, 500, 1000, 1000, 2000, 3000];
// A proxy sends these in the server's place.
const GATEWAY_STATUSES = [502, 503, 504];

// A preview changes nothing. The server refuses a second change to one `revision` of a game, and
// takes two requests with one `once` as the same. The rest leave a run as they found it the second time.
const isSafeToRepeat = (path, body) =>
  !body || path === "/preview" || "revision" in body || "once" in body || /^\/runs\/[^/]+\/(pause|resume|remove)$/.test(path);

async function tryOnce(path, body) {
  const headers = { "Content-Type": "application/json" };
  const posting = body && { method: "POST", headers, body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(`api${path}`, { cache: "no-store", ...posting });
    // The network may also drop halfway through an answer.
    await response.clone().arrayBuffer();
  } catch {
    throw Object.assign(new Error("The server does not answer. Is fox serve still running?"), { isUnanswered: true });
  }
  if (response.ok) return response;
  const { status } = response;
  const { error = `The server answered ${status}.` } = (await response.json().catch(() => null)) ?? {};
  throw Object.assign(new Error(error), { status, isUnanswered: GATEWAY_STATUSES.includes(status) });
}

/**
 * An error has the answer's `status`, if any. It `isUnanswered` if the server itself was not heard,
 * and `isRepeat` if an earlier try may have reached the server.
 */
export async function request(path, body) {
  const waits = isSafeToRepeat(path, body) ? WAITS_MS : [];
  for (let tries = 0; ; tries++) {
    try {
      return await tryOnce(path, body);
    } catch (error) {
      if (!error.isUnanswered || tries === waits.length) throw Object.assign(error, { isRepeat: tries > 0 });
    }
    await new Promise((resolve) => setTimeout(resolve, waits[tries]));
  }
}

export const ask = async (path, body) => (await request(path, body)).json();
