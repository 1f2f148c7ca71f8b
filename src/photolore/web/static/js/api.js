// The server. Addresses are relative, so the page also works under a proxy's path.

export const server = { run: "" };

export function address(path, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values].flat()) if (value != null && value !== "") query.append(name, value);
  }
  return `api/${path}${query.size ? `?${query}` : ""}`;
}

export async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error("The server does not answer. Is `photolore serve` still running?");
  }
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  const reply = isJson ? await response.json() : { detail: await response.text() };
  throw Object.assign(new Error(reply.detail || response.statusText), { places: reply.places });
}

export const get = async (path, parameters) => (await request(address(path, parameters))).json();

export async function post(path, body = {}) {
  const headers = { "content-type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body) };
  return (await request(address(path), options)).json();
}

/** A browser that is refused in mid-upload reports a broken connection, so it checks first. */
export async function upload(method, path, file) {
  if (file.size > server.max_upload_bytes) {
    throw new Error(`${file.name} is too large: the limit is ${server.max_upload_bytes >> 20} MB.`);
  }
  return (await request(address(path, { name: file.name }), { method, body: file })).json();
}

export const thumbnail = (photo) => address(`photos/${photo}/thumbnail`, { run: server.run });

/** Wraps a request so that a reply which a later call has overtaken never arrives. */
export function latest(ask) {
  let newest = 0;
  return (...parameters) => {
    const mine = ++newest;
    return new Promise((resolve, reject) => {
      ask(...parameters).then(
        (reply) => mine === newest && resolve(reply),
        (error) => mine === newest && reject(error),
      );
    });
  };
}
