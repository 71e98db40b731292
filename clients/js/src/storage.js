/** One game's part of `localStorage`, which may be blocked or full: even naming it can throw. */
export class Store {
  #prefix;
  #onError;

  /**
   * @param {string | null} game
   * @param {(error: unknown) => void} onError
   */
  constructor(game, onError) {
    this.#prefix = game === null ? null : `playheat:${game}:`;
    this.#onError = onError;
  }

  names() {
    const own = (/** @type {string} */ prefix) =>
      Object.keys(localStorage).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
    return this.#attempt(own) ?? [];
  }

  /** @param {string} name */
  get(name) {
    return this.#attempt((prefix) => localStorage.getItem(prefix + name));
  }

  /**
   * Says whether it was stored.
   * @param {string} name
   * @param {string} text
   */
  set(name, text) {
    return this.#attempt((prefix) => localStorage.setItem(prefix + name, text)) !== null;
  }

  /** @param {string} name */
  remove(name) {
    this.#attempt((prefix) => localStorage.removeItem(prefix + name));
  }

  /**
   * @template T
   * @param {(prefix: string) => T} action
   */
  #attempt(action) {
    try {
      return this.#prefix === null ? null : action(this.#prefix);
    } catch (error) {
      this.#onError(error);
      return null;
    }
  }
}
