// Requests to the server. A refusal becomes an Error with the server's message and its status.

export async function request(method, path, body) {
  const options = body ? { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { method, ...options }).catch(() => {
    throw new Error("The labeller does not answer. Start it again with the same command.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(typeof detail === "string" ? detail : response.statusText), { status: response.status });
}

export const get = async (path) => (await request("GET", path)).json();

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
