import { isId } from "./ids.js";

const DEFAULT_DDA = {
  rule: "formula",
  fights: 5,
  win_rate: 0.7,
  win_weight: 0.4,
  seconds: 30,
  seconds_weight: 0.008,
  health: 0.55,
  health_weight: 0.8,
  min: 0.6,
  max: 1.5,
  ramp: [0, 0, 0, 0, 0.5],
  streak: 3,
  spare_seconds: 10,
  ease: 0.85,
  push: 1.15,
};

/** One reply of the service. Its names are in maps, where `__proto__` is a name like any other. */
export class Tuning {
  static NONE = new Tuning({ version: 0 });

  /**
   * Throws if the reply is not a tuning.
   * @param {any} reply
   */
  constructor(reply) {
    const version = whole(reply?.version);
    this.knobs = mapOf(reply.knobs, (value) => value);
    this.levels = mapOf(reply.levels, (knobs) => mapOf(knobs, (value) => value));
    const arms = mapOf(reply.tags, text);
    this.tags = new Map(version > 0 ? [...arms, ["tuning", String(version)]] : []);

    const dda = record(reply.dda);
    const members = Object.entries(DEFAULT_DDA).map(([name, usual]) => {
      const read = name === "rule" ? text : name === "ramp" ? numbers : finite;
      return [name, read(dda[name] ?? usual)];
    });
    /** @type {typeof DEFAULT_DDA} */
    this.dda = Object.fromEntries(members);

    const { experience, points, caps } = record(reply.character);
    this.experience = numbers(experience ?? []);
    this.caps = mapOf(caps, finite);
    this.points = null;
    if (points !== undefined && points !== null) {
      this.points = { base: whole(points.base), min: whole(points.min), max: whole(points.max) };
      expect(this.points.min <= this.points.max);
    }
  }

  /**
   * @template T
   * @param {string} name
   * @param {T} fallback
   * @param {string | number} [level]
   * @returns {T}
   */
  knob(name, fallback, level) {
    const own = isId(level) ? this.levels.get(String(level))?.get(name) : undefined;
    const value = own ?? this.knobs.get(name);
    const usable = Number.isFinite(value) || typeof value === "boolean" || typeof value === "string";
    return usable && typeof value === typeof fallback ? /** @type {T} */ (value) : fallback;
  }
}

/**
 * @param {boolean} holds
 * @returns {asserts holds}
 */
function expect(holds) {
  if (!holds) throw new TypeError("not an answer from playheat");
}

/** @param {unknown} value */
function text(value) {
  expect(typeof value === "string");
  return value;
}

/** @param {unknown} value */
function finite(value) {
  expect(typeof value === "number" && Number.isFinite(value));
  return value;
}

/** @param {unknown} value */
function whole(value) {
  expect(typeof value === "number" && Number.isSafeInteger(value) && value >= 0);
  return value;
}

/** @param {unknown} value */
function numbers(value) {
  expect(Array.isArray(value));
  return value.map(finite);
}

/**
 * A missing object is an empty one.
 * @param {unknown} value
 * @returns {Record<string, any>}
 */
function record(value) {
  expect(value === undefined || (typeof value === "object" && !Array.isArray(value)));
  return value ?? {};
}

/**
 * @template T
 * @param {unknown} value
 * @param {(member: unknown) => T} read
 */
function mapOf(value, read) {
  return new Map(Object.entries(record(value)).map(([name, member]) => [name, read(member)]));
}
