import { Tuning } from "./tuning.js";

/** @import { Store } from "./storage.js" */

const TUNING = "tuning";
// Shorter than a batch's, since a loading screen may be waiting.
const TUNING_TIMEOUT = 10_000;

/** Fetches the tuning, and keeps the last good copy. */
export class Tuner {
  #url;
  #store;
  #onSwitch;
  /** @type {Copy | null} */
  #copy = null;
  /** @type {Set<AbortController>} */
  #requests = new Set();
  #asked = 0;
  #newestAnswered = 0;

  /**
   * @param {string} url
   * @param {Store} store
   * @param {string} player
   * @param {() => void} onSwitch
   */
  constructor(url, store, player, onSwitch) {
    this.#url = url;
    this.#store = store;
    this.#onSwitch = onSwitch;
    try {
      const kept = JSON.parse(store.get(TUNING) ?? "{}");
      if (kept.player === player) this.#copy = new Copy(kept);
    } catch {
      // A damaged copy is as good as none.
    }
  }

  get tuning() {
    return this.#copy?.tuning ?? Tuning.NONE;
  }

  /**
   * False if it was abandoned. Throws if it failed.
   * @param {string} player
   * @param {readonly (string | number)[]} names
   */
  async fetch(player, names) {
    const levels = [names].flat().map(encodeURIComponent).join();
    const url = `${this.#url}&player=${encodeURIComponent(player)}${levels && `&levels=${levels}`}`;
    // An ETag vouches only for the levels that it came with.
    const held = this.#copy?.levels === levels ? this.#copy : null;
    const number = ++this.#asked;
    const request = new AbortController();
    const timeout = setTimeout(() => request.abort(), TUNING_TIMEOUT);
    this.#requests.add(request);
    try {
      const headers = new Headers(held?.etag ? { "if-none-match": held.etag } : {});
      const response = await fetch(url, { headers, cache: "no-store", credentials: "omit", signal: request.signal });
      const reply = await response.json().catch(() => null);
      if (!this.#requests.has(request)) return false;
      if (number < this.#newestAnswered) return true;

      if (response.status === 304 && held?.etag) this.#switchTo(held, player);
      else if (response.status !== 200) throw new Error(`HTTP ${response.status}: ${reply?.detail ?? "no tuning"}`);
      else this.#switchTo(new Copy({ levels, etag: response.headers.get("etag"), reply }), player);
      this.#newestAnswered = number;
      return true;
    } catch (error) {
      if (!this.#requests.has(request)) return false;
      if (number < this.#newestAnswered) return true;
      throw error;
    } finally {
      clearTimeout(timeout);
      this.#requests.delete(request);
    }
  }

  abandon() {
    for (const request of this.#requests) request.abort();
    this.#requests.clear();
  }

  /** Arms belong to a player, so the next one starts with nothing. */
  forget() {
    this.abandon();
    this.#copy = null;
    this.#store.remove(TUNING);
    this.#onSwitch();
  }

  /**
   * @param {Copy} copy
   * @param {string} player
   */
  #switchTo(copy, player) {
    if (copy === this.#copy) return;
    this.#copy = copy;
    this.#store.set(TUNING, JSON.stringify({ player, levels: copy.levels, etag: copy.etag, reply: copy.reply }));
    this.#onSwitch();
  }
}

/** A reply, and what is needed to ask whether it is still current. */
class Copy {
  /**
   * Throws if the reply is not a tuning.
   * @param {{levels: unknown, etag: unknown, reply: unknown}} parts
   */
  constructor({ levels, etag, reply }) {
    this.levels = levels;
    // One that cannot go in a header would fail every later fetch.
    this.etag = typeof etag === "string" && /^[!-~]+$/.test(etag) ? etag : null;
    this.reply = reply;
    this.tuning = new Tuning(reply);
  }
}
