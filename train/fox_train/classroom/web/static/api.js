// Speaking to the server.

export async function request(path, body) {
  const headers = { "Content-Type": "application/json" };
  const posting = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`api${path}`, { cache: "no-store", ...posting }).catch(() => {
    throw new Error("The server does not answer. Is fox serve still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const ask = async (path, body) => (await request(path, body)).json();
