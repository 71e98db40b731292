/**
 * @param {number} value
 * @param {number} min
 * @param {number} max
 */
export function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

/**
 * @param {number[]} list
 * @param {unknown} place From 1.
 */
export function nth(list, place) {
  return typeof place === "number" ? list[place - 1] : undefined;
}
