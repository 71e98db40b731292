import { uuid } from "./ids.js";

/** @import { Store } from "./storage.js" */

const BATCH = "batch:";

class Batch {
  stored = false;
  beaconed = false;

  /**
   * @param {string} name Sorts by age.
   * @param {string} text JSON Lines: the envelope, then one event a line.
   */
  constructor(name, text) {
    this.name = name;
    this.bytes = text.length;
    this.lines = text.split("\n");
    this.events = this.lines.length - 1;
  }
}

/** Unacknowledged batches. Each has a storage item of its own that never changes, so tabs need no lock. */
export class Outbox {
  dropped = 0;
  #store;
  #mostBytes;
  #made = 0;
  /** @type {Map<string, Batch>} */
  #batches = new Map();

  /**
   * @param {Store} store
   * @param {number} mostBytes
   */
  constructor(store, mostBytes) {
    this.#store = store;
    this.#mostBytes = mostBytes;
  }

  /** Takes up what other tabs and earlier visits left, and forgets what they have sent or deleted. */
  refresh() {
    const names = new Set(this.#store.names().filter((name) => name.startsWith(BATCH)));
    for (const { name, stored } of this.#batches.values()) {
      if (!names.delete(name) && stored) this.#batches.delete(name);
    }
    for (const name of names) {
      const text = this.#store.get(name);
      if (text !== null) this.#batches.set(name, Object.assign(new Batch(name, text), { stored: true }));
    }
  }

  /** Oldest first. */
  batches() {
    return [...this.#batches.values()].sort((one, other) => (one.name < other.name ? -1 : 1));
  }

  events() {
    return this.batches().reduce((sum, batch) => sum + batch.events, 0);
  }

  /** @param {string[]} lines */
  push(lines) {
    const age = [Date.now(), this.#made++].map((number) => String(number).padStart(15, "0")).join("-");
    this.#keep(`${BATCH}${age}-${uuid()}`, lines);
    const batches = this.batches();
    let bytes = batches.reduce((sum, batch) => sum + batch.bytes, 0);
    for (const oldest of batches) {
      if (bytes <= this.#mostBytes) break;
      bytes -= oldest.bytes;
      this.discard(oldest);
    }
  }

  /**
   * Says whether the batch was still here.
   * @param {Batch} batch
   */
  remove(batch) {
    this.#store.remove(batch.name);
    return this.#batches.delete(batch.name);
  }

  /** @param {Batch} batch */
  discard(batch) {
    if (this.remove(batch)) this.dropped += batch.events;
  }

  /**
   * Puts two halves in a batch's place. One event that is too large by itself is dropped.
   * @param {Batch} batch
   */
  split(batch) {
    this.refresh();
    if (batch.events < 2 || !this.#batches.has(batch.name)) return this.discard(batch);
    const [envelope = "", ...events] = batch.lines;
    const half = events.length >> 1;
    this.#keep(`${batch.name}a`, [envelope, ...events.slice(0, half)]);
    this.#keep(`${batch.name}b`, [envelope, ...events.slice(half)]);
    this.remove(batch);
  }

  clear() {
    this.refresh();
    for (const batch of this.batches()) this.remove(batch);
  }

  /**
   * @param {string} name
   * @param {string[]} lines
   */
  #keep(name, lines) {
    const text = lines.join("\n");
    this.#batches.set(name, Object.assign(new Batch(name, text), { stored: this.#store.set(name, text) }));
  }
}
