// A map that can be zoomed, moved and read, by pointer or keyboard.

import { current, write } from "./address.js";
import { placeBadges } from "./badges.js";

/** @typedef {[number, number]} Point From 0 to 1, across and down the map. */
/**
 * @typedef {object} Counts
 * @property {string | null} noun What is counted, where the values are counts.
 * @property {string} unit
 * @property {Point} cell
 * @property {number} across
 * @property {Record<number, number>} values
 * @property {string[]} colours
 * @property {[number, string][]} ticks
 */

const MOST_ZOOM = 32;
const DRAG_PIXELS = 5;
/** Maps this many times as wide as high are compared one above the other. */
const WIDE_SHAPE = 5;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
/** @param {string | null | undefined} text */
const numbers = (text) => (text ?? "").split(",").map(Number);

/** @param {Point} point */
const isOnMap = (point) => point.every((share) => share >= 0 && share <= 1);

/** The far edge belongs to the last square. @param {number} share @param {number} side */
const squareAt = (share, side) => Math.floor(Math.min(share, 1 - 1e-9) / side);

/** @param {string} tag @param {string} text @param {string} style */
function element(tag, text = "", style = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.style.cssText = style;
  return made;
}

export class Viewer {
  /** @type {Counts | null} */
  #counts = null;
  /** @type {HTMLInputElement | null} */
  #shown = null;
  /** @type {Map<number, Point>} Where each finger or button is held down, on the screen. */
  #held = new Map();
  #dragged = 0;
  /** @type {Point} Where the keys go on from. */
  #cursor = [0.5, 0.5];
  /** @type {Point | null} What the readout is about. */
  #pointed = null;
  /** A mouse's readout leaves with it. That of a finger or a key stays. */
  #isHover = false;
  #crosshair = Object.assign(element("i"), { className: "crosshair", hidden: true });

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.stage = /** @type {HTMLElement} */ (this.#find(".stage"));
    this.sheet = /** @type {HTMLElement} */ (this.#find(".sheet"));
    this.layers = [...root.querySelectorAll("input")];
    const [width = 1, height = 1] = numbers(root.dataset.size);
    root.classList.toggle("wide", width > WIDE_SHAPE * height);
    this.sheet.append(this.#crosshair);
    this.#listen();
    new ResizeObserver(() => this.#draw()).observe(this.stage);
    this.#draw();
    if (current(this.#key("spot"))) root.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} selector @returns {HTMLElement | null} */
  #find(selector) {
    return this.root.querySelector(selector);
  }

  /** @param {string} name */
  #key(name) {
    return `${this.root.dataset.group}.${name}`;
  }

  /** The world's coordinates of a point. @param {Point} point @returns {Point} */
  toWorld([across, down]) {
    const [left = 0, right = 1, top = 0, bottom = 1] = numbers(this.root.dataset.bounds);
    const places = clamp(Math.ceil(3.5 - Math.log10(Math.abs(right - left))), 0, 12);
    /** @type {(from: number, to: number, share: number) => number} */
    const along = (from, to, share) => Number((from + share * (to - from)).toFixed(places));
    return [along(left, right, across), along(top, bottom, down)];
  }

  /** @param {Point} world @returns {Point} */
  fromWorld([x, y]) {
    const [left = 0, right = 1, top = 0, bottom = 1] = numbers(this.root.dataset.bounds);
    return [(x - left) / (right - left), (y - top) / (bottom - top)];
  }

  /** The zoom and the centre, the map's size on the screen, and its corner within the stage. */
  #view() {
    const [asked, x, y] = numbers(current(this.#key("view")) ?? "1").map((n) => (Number.isFinite(n) ? n : undefined));
    const [zoom, [width = 1, height = 1]] = [clamp(asked ?? 1, 1, MOST_ZOOM), numbers(this.root.dataset.size)];
    const [across, down] = [this.stage.clientWidth, this.stage.clientHeight];
    const scale = zoom * Math.min(across / width, down / height);
    /** @type {(at: number, room: number, size: number) => number} */
    const inside = (at, room, size) => (size > room ? clamp(at, room / 2 / size, 1 - room / 2 / size) : 0.5);
    /** @type {Point} */
    const size = [width * scale, height * scale];
    /** @type {Point} */
    const centre = [inside(x ?? 0.5, across, size[0]), inside(y ?? 0.5, down, size[1])];
    return { zoom, centre, size, left: across / 2 - centre[0] * size[0], top: down / 2 - centre[1] * size[1] };
  }

  /** @param {number} zoom @param {Point} centre */
  #move(zoom, centre) {
    const text = [zoom, ...centre].map((number) => Number(number.toFixed(4))).join(",");
    write(this.#key("view"), zoom > 1 ? text : null, true);
  }

  /** Keeps `still` where it is on the screen. @param {number} factor @param {Point} [still] */
  #zoom(factor, still) {
    const { zoom, centre } = this.#view();
    const [x, y] = still ?? centre;
    const next = clamp(zoom * factor, 1, MOST_ZOOM);
    this.#move(next, [x + ((centre[0] - x) * zoom) / next, y + ((centre[1] - y) * zoom) / next]);
  }

  /** @param {{clientX: number, clientY: number}} event @returns {Point} */
  #under({ clientX, clientY }) {
    const box = this.sheet.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  }

  /** @param {Point} point */
  #isInSight([across, down]) {
    const { size, left, top } = this.#view();
    const [x, y] = [left + across * size[0], top + down * size[1]];
    return x >= -1 && x <= this.stage.clientWidth + 1 && y >= -1 && y <= this.stage.clientHeight + 1;
  }

  #listen() {
    const { root, stage } = this;
    addEventListener("viewchange", () => this.#draw());
    addEventListener("hashchange", () => this.#draw());
    addEventListener(this.#key("point"), (event) => {
      this.#pointed = /** @type {CustomEvent} */ (event).detail;
      this.#cursor = this.#pointed ?? this.#cursor;
      this.#read();
    });
    // Not "change": a map that lacks its neighbour's layer has its first one checked already.
    this.layers.forEach((layer) => layer.addEventListener("click", () => write(this.#key("layer"), layer.value)));
    root.addEventListener("click", (event) => {
      const target = /** @type {HTMLElement | SVGElement} */ (event.target);
      const { zoom, spot } = target.dataset;
      if (zoom) this.#zoom(Number(zoom));
      if (!spot || (event.detail > 0 && this.#dragged >= DRAG_PIXELS)) return;
      // The map is clicked before it is zoomed, so only a hotspot's number closes it.
      const closes = target instanceof HTMLButtonElement && spot === current(this.#key("spot"));
      write(this.#key("spot"), closes ? null : spot);
      this.#find(".detail:not(:empty)")?.scrollIntoView({ block: "nearest" });
    });
    stage.addEventListener("focusin", (event) => this.#focus(/** @type {HTMLElement} */ (event.target)));
    stage.addEventListener("click", (event) => this.#dragged < DRAG_PIXELS && this.#pick(this.#under(event)));
    stage.addEventListener("keydown", (event) => this.#press(event));
    stage.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => {
      // A context menu swallows the release of its button.
      if (event.button !== 0) return;
      this.#held.set(event.pointerId, [event.clientX, event.clientY]);
      this.#dragged = 0;
      this.#point(this.#under(event), event.pointerType === "mouse");
    });
    stage.addEventListener("pointerleave", () => this.#isHover && this.#point(null));
    stage.addEventListener("pointermove", (event) => this.#slide(event));
    for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(end, (event) => this.#held.delete(event.pointerId));
    }
  }

  /** Shows where the keyboard has arrived: the cursor, or a hotspot that may be out of sight. @param {HTMLElement} target */
  #focus(target) {
    if (!target.matches(":focus-visible")) return;
    const { zoom, centre } = this.#view();
    if (target === this.stage) return this.#point(this.#isInSight(this.#cursor) ? this.#cursor : centre);
    /** @type {Point} */
    const spot = [parseFloat(target.style.left) / 100, parseFloat(target.style.top) / 100];
    if (!this.#isInSight(spot)) this.#move(zoom, spot);
    this.#point(spot);
    // The browser has scrolled to where the hotspot lay before.
    this.stage.scrollIntoView({ block: "nearest" });
  }

  /** The wheel scrolls the page until the map has been clicked. @param {WheelEvent} event */
  #scroll(event) {
    if (!event.ctrlKey && !this.stage.contains(document.activeElement)) return;
    event.preventDefault();
    this.#zoom(2 ** clamp(-event.deltaY / 200, -0.5, 0.5), this.#under(event));
  }

  /** @param {PointerEvent} event */
  #slide(event) {
    const [from, { clientX: x, clientY: y }] = [this.#held.get(event.pointerId), event];
    if (!from) return this.#point(this.#under(event), true);
    this.#held.set(event.pointerId, [x, y]);
    this.#dragged += Math.hypot(x - from[0], y - from[1]);
    if (this.#dragged < DRAG_PIXELS) return;
    this.stage.setPointerCapture(event.pointerId);
    const other = [...this.#held].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const spread = Math.hypot(x - other[0], y - other[1]) / (Math.hypot(from[0] - other[0], from[1] - other[1]) || 1);
      return this.#zoom(spread, this.#under({ clientX: other[0], clientY: other[1] }));
    }
    const { zoom, centre, size } = this.#view();
    this.#move(zoom, [centre[0] - (x - from[0]) / size[0], centre[1] - (y - from[1]) / size[1]]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.key === "Escape") write(this.#key("spot"), null);
    if (event.target !== this.stage || event.ctrlKey || event.metaKey || event.altKey) return;
    const [{ zoom, centre, size }, arrow] = [this.#view(), ARROWS[event.key]];
    if (!this.#isInSight(this.#cursor)) this.#cursor = centre;
    const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
    if (arrow) {
      const step = event.shiftKey ? 2 : 16;
      const [x, y] = this.#cursor;
      this.#cursor = [clamp(x + (arrow[0] * step) / size[0], 0, 1), clamp(y + (arrow[1] * step) / size[1], 0, 1)];
    } else if (event.key === "Enter") this.#pick(this.#cursor);
    else if (factor === undefined) return;
    event.preventDefault();
    this.#move(clamp(zoom * (factor ?? 1), 1, MOST_ZOOM), this.#cursor);
    this.#point(this.#cursor);
  }

  /** @param {Point} point */
  #pick(point) {
    if (isOnMap(point)) {
      this.root.dispatchEvent(new CustomEvent("pick", { detail: this.toWorld(point), bubbles: true }));
    }
  }

  /** Every map of the group reads out the same place. @param {Point | null} point */
  #point(point, isHover = false) {
    this.#isHover = isHover;
    dispatchEvent(new CustomEvent(this.#key("point"), { detail: point && isOnMap(point) ? point : null }));
  }

  /** Says what lies at the point, and outlines the square that it is said of. */
  #read() {
    const point = this.#pointed;
    const [output, outline, counts] = [this.#find("output"), this.#find(".cell"), this.#counts];
    if (!output || !outline) return;
    outline.hidden = this.#crosshair.hidden = !point;
    if (!point) return output.replaceChildren();
    const world = this.toWorld(point);
    const place = (this.root.dataset.axes ?? "").split(",").map((axis, at) => `${axis} ${world[at]}`);
    const [wide, high] = counts?.cell ?? [0, 0];
    const [column, row] = [squareAt(point[0], wide), squareAt(point[1], high)];
    const [left, top] = counts ? [column * wide, row * high] : point;
    outline.style.cssText = `left:${100 * left}%;top:${100 * top}%;width:${100 * wide}%;height:${100 * high}%`;
    const value = counts?.values[row * counts.across + column] ?? 0;
    const amount = value.toLocaleString("en");
    const what = counts?.noun
      ? `${amount} ${counts.noun}${value === 1 ? "" : "s"} in this square`
      : `${counts?.unit}: ${amount}`;
    output.replaceChildren(...(counts ? [element("b", what), " · "] : []), place.join(", "));
    this.#crosshair.style.cssText = `left:${100 * point[0]}%;top:${100 * point[1]}%`;
  }

  #draw() {
    // First, since an open hotspot takes room from the map.
    this.#open(current(this.#key("spot")) ?? "");
    const { zoom, size, left, top } = this.#view();
    this.sheet.style.cssText = `left:${left}px;top:${top}px;width:${size[0]}px;height:${size[1]}px`;
    this.stage.classList.toggle("zoomed", zoom > 1);
    placeBadges(this.sheet, size, { left, top, width: this.stage.clientWidth, height: this.stage.clientHeight });
    const layer = this.layers.find((layer) => layer.value === current(this.#key("layer"))) ?? this.layers[0];
    if (layer) layer.checked = true;
    if (layer && layer !== this.#shown) this.#show(layer);
  }

  /** @param {string} spot */
  #open(spot) {
    const detail = this.#find(".detail");
    if (!detail || detail.dataset.spot === spot) return;
    detail.dataset.spot = spot;
    for (const button of this.sheet.querySelectorAll("button"))
      button.ariaPressed = String(button.dataset.spot === spot);
    for (const outline of this.sheet.querySelectorAll("polygon"))
      outline.classList.toggle("open", outline.dataset.spot === spot);
    const article = document.getElementById(spot.startsWith("note-") ? spot : `hotspot-${spot}`);
    detail.replaceChildren(...[...(article?.children ?? [])].map((child) => child.cloneNode(true)));
  }

  /** @param {HTMLInputElement} layer */
  async #show(layer) {
    [this.#shown, this.#counts] = [layer, null];
    this.#read();
    this.#find(".heat")?.setAttribute("src", layer.dataset.layer ?? "");
    for (const about of this.root.querySelectorAll("p")) {
      if (about.dataset.about) about.hidden = about.dataset.about !== layer.value;
    }
    const legend = this.#find(".legend");
    legend?.replaceChildren();
    /** @type {Counts | null} */
    const counts = await fetch(layer.dataset.counts ?? "")
      .then((reply) => reply.json())
      .catch(() => null);
    if (this.#shown !== layer) return;
    if (!counts) return legend?.replaceChildren("The legend could not be loaded. Reload the page.");
    this.#counts = counts;
    this.#read();
    const bar = element("div", "", `background-image:linear-gradient(to right,${counts.colours})`);
    bar.append(...counts.ticks.map(([along, label]) => element("span", label, `left:${100 * along}%`)));
    legend?.replaceChildren(counts.unit, bar);
  }
}
