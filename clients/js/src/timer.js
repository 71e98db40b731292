export class Timer {
  #action;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #id;

  /** @param {() => void} action */
  constructor(action) {
    this.#action = action;
  }

  get running() {
    return this.#id !== undefined;
  }

  /** @param {number} delay */
  start(delay) {
    this.stop();
    const fire = () => {
      this.#id = undefined;
      this.#action();
    };
    // A delay past 32 bits, `Infinity` included, would fire at once.
    this.#id = setTimeout(fire, Math.min(Math.max(delay, 0), 2 ** 31 - 1));
  }

  stop() {
    clearTimeout(this.#id);
    this.#id = undefined;
  }
}
