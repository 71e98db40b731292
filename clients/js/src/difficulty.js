import { clamp, nth } from "./numbers.js";

/** @import { Tuning } from "./tuning.js" */

export const MOST_FIGHTS = 50;

export class Fight {
  /**
   * @param {string | number} level
   * @param {boolean} won
   * @param {number} seconds
   * @param {number} health
   */
  constructor(level, won, seconds, health) {
    this.level = level;
    this.won = won;
    this.seconds = seconds;
    this.health = health;
  }
}

/**
 * @param {Tuning} tuning
 * @param {Fight[]} fights Oldest first.
 * @param {number | undefined} wave
 */
export function multiplier(tuning, fights, wave) {
  const { rule, min, max, ramp } = tuning.dda;
  if (fights.length === 0 || (rule !== "formula" && rule !== "streak")) return 1;
  const full = clamp((rule === "formula" ? byFormula : byStreak)(tuning, fights), min, max);
  const share = nth(ramp, wave);
  return share === undefined ? full : 1 + (full - 1) * share;
}

/**
 * @param {Tuning} tuning
 * @param {Fight[]} fights
 */
function byFormula(tuning, fights) {
  const { dda } = tuning;
  const recent = fights.slice(-windowOf(dda.fights));
  /** @param {(fight: Fight) => number} measure */
  const mean = (measure) => recent.reduce((sum, fight) => sum + measure(fight) / recent.length, 0);
  return (
    1 +
    dda.win_weight * (mean(({ won }) => Number(won)) - dda.win_rate) -
    dda.seconds_weight * mean(({ level, seconds }) => seconds - targetSeconds(tuning, level)) +
    dda.health_weight * (mean(({ health }) => health) - dda.health)
  );
}

/**
 * @param {Tuning} tuning
 * @param {Fight[]} fights
 */
function byStreak(tuning, fights) {
  const { streak, spare_seconds, ease, push } = tuning.dda;
  if (fights.length < windowOf(streak)) return 1;
  const recent = fights.slice(-windowOf(streak));
  /** @param {Fight} fight */
  const spare = ({ level, seconds }) => tuning.knob("time_limit", targetSeconds(tuning, level), level) - seconds;
  if (recent.every(({ won }) => !won)) return ease;
  return recent.every((fight) => fight.won && spare(fight) > spare_seconds) ? push : 1;
}

/**
 * @param {Tuning} tuning
 * @param {string | number} level
 */
function targetSeconds(tuning, level) {
  return tuning.knob("dda_seconds", tuning.dda.seconds, level);
}

/** @param {number} fights */
function windowOf(fights) {
  return Math.trunc(clamp(fights, 1, MOST_FIGHTS));
}
