// Speaking to the server.

export async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  const posting = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`api${path}`, { cache: "no-store", ...posting }).catch(() => {
    throw new Error("The server does not answer. Is fox serve still running?");
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}
