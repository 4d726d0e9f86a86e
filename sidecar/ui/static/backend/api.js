// Requests to the sidecar's public API.
import { failureOf, RequestError } from "./failures.js";

// Two folders above the page, so that a path prefix is kept. Built from the origin because
// fetch refuses the user and password that the page's own address may carry.
const ROOT = new URL("../../", location.origin + location.pathname);
// It includes the time that the reader takes to type a password.
const LONGEST_WAIT_SECONDS = 60;

// A browser keeps six connections to a server, so a request that nobody waits for has to go.
const pending = new Map(); // by lane

export function addressOf(path) {
  return new URL(path, ROOT).href;
}

export function indexPath(index, api) {
  // The name comes from a link that anyone can write: `_template` or `..` would post to another API.
  if (/^_(?!all$)|^\.\.?$/.test(index)) {
    throw new RequestError("Nothing by that name", `“${index}” cannot be the name of an index.`);
  }
  return `${encodeURIComponent(index).replaceAll("%2C", ",")}/${api}`;
}

/** Ends every request that belongs to a search. Each fails with an `AbortError`. */
export function cancelRequests() {
  for (const { controller, lasting } of pending.values()) if (!lasting) controller.abort();
}

/**
 * GET, or POST when there is a body. A request cancels the one before it in the same `lane`.
 * A `lasting` one belongs to no search. `reviver` is that of `JSON.parse`.
 */
export async function ask({ path, body }, { lane = Symbol(), lasting = false, reviver } = {}) {
  const controller = new AbortController();
  pending.get(lane)?.controller.abort();
  pending.set(lane, { controller, lasting });
  const timer = setTimeout(() => controller.abort(tooSlow()), LONGEST_WAIT_SECONDS * 1000);
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  let response, text;
  try {
    response = await fetch(addressOf(path), { ...post, signal: controller.signal });
    text = await response.text();
  } catch {
    throw controller.signal.reason ?? noConnection();
  } finally {
    clearTimeout(timer);
    if (pending.get(lane)?.controller === controller) pending.delete(lane);
  }
  const answer = parsed(text, reviver);
  if (response.ok && answer) return answer;
  throw failureOf(response.status, answer);
}

function parsed(text, reviver) {
  try {
    return JSON.parse(text, reviver);
  } catch {
    return null; // a proxy's own page
  }
}

function tooSlow() {
  return new RequestError(
    "The search took too long",
    `There was no answer in ${LONGEST_WAIT_SECONDS} seconds. Try again, or narrow the search.`,
  );
}

function noConnection() {
  return new RequestError("No connection", "The server did not answer. Check your network, and try again.");
}
