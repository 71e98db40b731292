// Plays tries back on their level's map. It is no module, since a browser loads none from a folder.

/** @typedef {{seconds: number, x: number, y: number}} Step */
/** @typedef {{steps: Step[], trail: SVGElement, dot: SVGElement, isLost: boolean}} Runner */

const COLOURS = ["#ffffff", "#ffd166", "#7ee8a2", "#ff8fab", "#8ecbff", "#d0a6ff"];
/** A long level is not shrunk below this part of the screen's height. The view follows the player instead. */
const LEAST_HEIGHT = 0.55;

/** @param {number} seconds */
const clock = (seconds) => `${Math.floor(Math.round(seconds) / 60)}:${String(Math.round(seconds) % 60).padStart(2, "0")}`;

/** @param {string} tag @param {Record<string, string>} attributes */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  return made;
}

/** The way so far, ending where the player is. @param {Step[]} steps @param {number} seconds */
function wayUntil(steps, seconds) {
  const way = steps.filter((step, at) => at === 0 || step.seconds <= seconds);
  const [from, to] = [way.at(-1), steps[way.length]];
  if (!from || !to || seconds < from.seconds) return way;
  const share = (seconds - from.seconds) / (to.seconds - from.seconds);
  return [...way, { seconds, x: from.x + share * (to.x - from.x), y: from.y + share * (to.y - from.y) }];
}

class Player {
  /** @type {Runner[]} */
  #runners = [];
  /** @type {SVGSVGElement | undefined} */
  #screen;
  #seconds = 0;
  #frame = 0;

  /** @param {Element} root */
  constructor(root) {
    this.screens = [...root.querySelectorAll("svg")];
    this.toggle = /** @type {HTMLButtonElement} */ (root.querySelector("button"));
    this.scrubber = /** @type {HTMLInputElement} */ (root.querySelector("input"));
    this.speed = /** @type {HTMLSelectElement} */ (root.querySelector("select"));
    this.time = /** @type {HTMLOutputElement} */ (root.querySelector("output"));
    this.showing = /** @type {HTMLElement} */ (root.querySelector(".showing"));
    this.toggle.addEventListener("click", () => (this.#frame ? this.#pause() : this.play()));
    this.scrubber.addEventListener("input", () => {
      this.#pause();
      this.#draw(this.scrubber.valueAsNumber);
    });
    addEventListener("resize", () => this.#draw(this.#seconds));
  }

  /** @param {HTMLElement[]} tries Their buttons, all of one level. */
  show(tries) {
    this.#pause();
    this.#screen = this.screens.find((screen) => screen.dataset.level === tries[0]?.dataset.level);
    this.screens.forEach((screen) => screen.classList.toggle("shown", screen === this.#screen));
    this.#screen?.querySelectorAll("image").forEach((image) => image.setAttribute("href", image.dataset.href ?? ""));
    const [, height = 1, rows = 1] = this.#size();
    this.#runners = tries.map(({ id, dataset }) => {
      const steps = (dataset.points ?? "").split(" ").map((point) => {
        const [seconds = 0, x = 0, y = 0] = point.split(",").map(Number);
        return { seconds, x, y: (y * height) / rows };
      });
      const stroke = document.querySelector(`[data-for="${id}"]`)?.getAttribute("data-colour") ?? "#ffffff";
      // Without samples of movement, only a try's two ends are known.
      const dashes = "unsampled" in dataset ? "2 7" : "none";
      const trail = shape("polyline", { stroke, "stroke-width": "2", opacity: "0.7", "stroke-dasharray": dashes });
      return { steps, trail, dot: shape("path", { stroke, class: "runner" }), isLost: dataset.ending !== "won" };
    });
    this.#screen?.querySelector("g")?.replaceChildren(...this.#runners.flatMap(({ trail, dot }) => [trail, dot]));
    const longest = Math.max(...this.#runners.map(({ steps }) => steps.at(-1)?.seconds ?? 0));
    this.scrubber.max = longest.toFixed(1);
    this.showing.textContent = tries.length > 1 ? `${tries.length} tries together` : (tries[0]?.dataset.label ?? "");
    this.#draw(0);
  }

  play() {
    const end = Number(this.scrubber.max);
    let last = performance.now();
    const step = () => {
      const now = performance.now();
      // A hidden tab gets no frames, and must not come back to the end.
      this.#draw(Math.min(end, this.#seconds + Math.min(0.25, (now - last) / 1000) * Number(this.speed.value)));
      last = now;
      if (this.#seconds < end) this.#frame = requestAnimationFrame(step);
      else this.#pause();
    };
    this.#pause();
    if (this.#seconds >= end) this.#seconds = 0;
    this.toggle.textContent = "Pause";
    step();
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    [this.#frame, this.toggle.textContent] = [0, "Play"];
  }

  #size() {
    return (this.#screen?.dataset.size ?? "").split(",").map(Number);
  }

  /** @param {number} seconds */
  #draw(seconds) {
    if (!this.#screen) return;
    [this.#seconds, this.scrubber.valueAsNumber] = [seconds, seconds];
    this.time.value = `${clock(seconds)} / ${clock(Number(this.scrubber.max))}`;
    const [[width = 1, height = 1], box] = [this.#size(), this.#screen.getBoundingClientRect()];
    const across = Math.min(width, (height / LEAST_HEIGHT) * (box.width / (box.height || 1)));
    const pixel = Math.max(across / (box.width || 1), height / (box.height || 1));
    const places = this.#runners.map(({ steps, trail, dot, isLost }) => {
      const way = wayUntil(steps, seconds);
      const [{ x, y } = { x: 0, y: 0 }, isOver] = [way.at(-1), seconds >= (steps.at(-1)?.seconds ?? 0)];
      const [isCross, arm] = [isOver && isLost, 6 * pixel];
      const cross = `M${x - arm} ${y - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`;
      trail.setAttribute("points", way.map((step) => `${step.x},${step.y}`).join(" "));
      dot.setAttribute("d", isCross ? cross : `M${x} ${y}h0`);
      dot.setAttribute("stroke-width", isCross ? "4" : "13");
      return { x, isOver };
    });
    const followed = places.some((place) => !place.isOver) ? places.filter((place) => !place.isOver) : places;
    const middle = followed.map((place) => place.x).sort((one, other) => one - other)[followed.length >> 1] ?? 0;
    const left = Math.max(0, Math.min(width - across, middle - across / 2));
    this.#screen.setAttribute("viewBox", `${left} 0 ${across} ${height}`);
  }
}

/** @param {Player} player */
function listen(player) {
  const tries = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("button[data-points]"))];
  const together = document.getElementById("together");
  const buttons = together ? [together, ...tries] : tries;
  /** @param {HTMLElement | null | undefined} button */
  const choose = (button, plays = true) => {
    if (!button) return;
    buttons.forEach((other) => (other.ariaPressed = String(other === button)));
    player.show(button === together ? tries : [button]);
    if (plays) player.play();
  };
  document.querySelectorAll("span[data-for]").forEach((key, at) => {
    const colour = COLOURS[at % COLOURS.length] ?? "";
    key.setAttribute("data-colour", colour);
    key.setAttribute("style", `background:${colour};outline:1px solid #5d6678`);
  });
  buttons.forEach((button) => button.addEventListener("click", () => choose(button)));
  for (const part of document.querySelectorAll("[data-try]")) {
    part.addEventListener("click", () => choose(document.getElementById(part.getAttribute("data-try") ?? "")));
  }
  const asked = document.getElementById(`try-${new URLSearchParams(location.hash.slice(1)).get("try")}`);
  const wantsMotion = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  choose(asked ?? together ?? tries.at(-1), Boolean(asked ?? together) && wantsMotion);
  asked?.scrollIntoView({ block: "nearest" });
}

document.querySelectorAll(".player").forEach((root) => listen(new Player(root)));
