// Uploading a level's image, and picking the points that line it up.

/** @typedef {import("./viewer.js").Viewer} Viewer */

const POINTS = [0, 1, 2];

/** @param {HTMLFormElement} form @param {Viewer[]} viewers */
export function align(form, viewers) {
  const warning = /** @type {HTMLElement} */ (form.querySelector(".warning"));
  /** @param {string} message */
  const warn = (message) => Object.assign(warning, { textContent: message, hidden: false }).scrollIntoView(false);

  /** Says whether it was taken. @param {string} method @param {string} path @param {BodyInit} [body] */
  async function send(method, path, body) {
    [warning.hidden, form.ariaBusy] = [true, "true"];
    const reply = await fetch(path + form.dataset.query, { method, body }).catch(() => null);
    form.ariaBusy = null;
    if (!reply?.ok) warn((await reply?.text()) ?? "The service does not answer.");
    return reply?.ok;
  }

  /** @param {string} space @param {number} point */
  const inputs = (space, point) => [...form.querySelectorAll("input")].filter((input) => input.name === space + point);
  /** @param {string} space @param {number} point @returns {[number, number]} */
  const read = (space, point) => {
    const [one = NaN, other = NaN] = inputs(space, point).map((input) => input.valueAsNumber);
    return [one, other];
  };
  /** @param {Element} inside */
  const spaceOf = (inside) => inside.closest("[data-picks]")?.getAttribute("data-picks") ?? "";

  function mark() {
    form.querySelectorAll(".pin").forEach((pin) => pin.remove());
    for (const viewer of viewers) {
      for (const point of POINTS) {
        const [across, down] = viewer.fromWorld(read(spaceOf(viewer.root), point));
        if (Number.isNaN(across + down)) continue;
        const pin = Object.assign(document.createElement("i"), { className: "pin", textContent: String(point + 1) });
        pin.style.cssText = `left:${100 * across}%;top:${100 * down}%`;
        viewer.sheet.append(pin);
      }
    }
  }

  form.addEventListener("pick", (event) => {
    const space = spaceOf(/** @type {Element} */ (event.target));
    // A second click on the same side moves the point that still lacks its partner.
    const open = POINTS.find((point) => [...read("pixel", point), ...read("world", point)].some(Number.isNaN));
    inputs(space, open ?? 2).forEach((input, axis) => (input.value = /** @type {CustomEvent} */ (event).detail[axis]));
    mark();
  });
  form.addEventListener("input", mark);
  form.querySelector("#restart")?.addEventListener("click", () => {
    for (const input of form.querySelectorAll("input")) input.value = "";
    mark();
  });
  form
    .querySelector("#remove")
    ?.addEventListener("click", async () => (await send("DELETE", "image")) && location.reload());
  form.querySelector("[type=file]")?.addEventListener("change", async (event) => {
    const chooser = /** @type {HTMLInputElement} */ (event.target);
    const [file, most] = [chooser.files?.[0], Number(form.dataset.mostBytes)];
    if (file && file.size > most) warn(`The image is over ${most / 2 ** 20} MB.`);
    else if (file && (await send("PUT", "image", file))) return location.reload();
    // Otherwise the same file, once mended, could not be chosen again.
    chooser.value = "";
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const points = POINTS.map((point) => ({ pixel: read("pixel", point), world: read("world", point) }));
    const begun = points.filter(({ pixel, world }) => ![...pixel, ...world].every(Number.isNaN));
    if (await send("PUT", "anchors", JSON.stringify(begun))) location.assign(form.dataset.done ?? "");
  });
  mark();
}
