import { body } from "./wire.js";

const HOUR = 3_600_000;
const REQUEST_TIMEOUT = 30_000;

/**
 * One attempt to deliver a batch, and what its answer means.
 * @param {string} url
 * @param {string[]} lines
 * @param {AbortController} request
 * @returns {Promise<{
 *   next: "remove" | "split" | "discard" | "retry", error?: string, rejected?: number, wait?: number
 * }>}
 */
export async function send(url, lines, request) {
  const timeout = setTimeout(() => request.abort(), REQUEST_TIMEOUT);
  try {
    const { signal } = request;
    const response = await fetch(url, { method: "POST", body: body(lines), credentials: "omit", signal });
    const { status } = response;
    const reply = await response.json().catch(() => null);
    // A hotel's login page answers 200 too.
    if (status === 200 && Array.isArray(reply?.rejected)) {
      return { next: "remove", error: reply.rejected[0]?.message, rejected: reply.rejected.length };
    }
    const error = `HTTP ${status}: ${reply?.detail ?? "not an answer from playheat"}`;
    if (status === 413) return lines.length > 2 ? { next: "split" } : { next: "discard", error };
    if (status === 400 && typeof reply?.code === "string") return { next: "discard", error };
    // The events stay queued, for a visit with a key that works.
    if (status === 401 && typeof reply?.code === "string") return { next: "retry", error, wait: HOUR };
    return { next: "retry", error, wait: retryAfter(response.headers.get("retry-after") ?? "") };
  } catch (error) {
    return { next: "retry", error: String(error) };
  } finally {
    clearTimeout(timeout);
  }
}

/**
 * In milliseconds. The service sends seconds, but a proxy may send a date.
 * @param {string} header
 */
function retryAfter(header) {
  const wait = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1_000;
  return wait > 0 ? Math.min(wait, HOUR) : 0;
}
