// Requests to the sidecar's public API.

// Two folders above the page, so that a path prefix is kept. Built from the origin because
// fetch refuses the user and password that the page's own address may carry.
const ROOT = new URL("../../", location.origin + location.pathname);

export class RequestError extends Error {
  constructor(heading, message) {
    super(message);
    this.heading = heading;
  }
}

const HEADINGS = {
  400: "This search was refused",
  401: "Sign in to search",
  403: "You may not search here",
  404: "Nothing by that name",
};

export function addressOf(path) {
  return new URL(path, ROOT).href;
}

function reasonIn(answer) {
  const error = answer?.error;
  return typeof error === "string" ? error : (error?.root_cause?.[0]?.reason ?? error?.reason);
}

/** GET, or POST when there is a body. */
export async function ask({ path, body }) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(addressOf(path), post).catch(() => {
    throw new RequestError("No connection", "The server did not answer. Check your network.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new RequestError(
    HEADINGS[response.status] ?? "The search failed",
    reasonIn(answer) ?? `The server answered ${response.status} with no explanation.`,
  );
}

export function searchPath(index) {
  // The name comes from a link that anyone can write: `_template` or `..` would post to another API.
  if (/^_(?!all$)|^\.\.?$/.test(index)) {
    throw new RequestError("Nothing by that name", `“${index}” cannot be the name of an index.`);
  }
  return `${encodeURIComponent(index).replaceAll("%2C", ",")}/_search`;
}
