// Hotspots' numbers, each beside its outline and clear of the others at any size of map.

/** A little more than a badge is wide. */
const APART = 26;
/** In eighths of a turn from the right, clockwise. */
const DIRECTIONS = [7, 1, 5, 3, 6, 2, 0, 4].map((eighths) => (eighths * Math.PI) / 4);

/**
 * @param {HTMLElement} sheet
 * @param {[number, number]} size The sheet's, on the screen.
 * @param {{left: number, top: number, width: number, height: number}} stage The sheet's corner in it, and its size.
 */
export function placeBadges(sheet, [width, height], stage) {
  const outlines = sheet.querySelectorAll("polygon");
  /** @type {{x: number, y: number}[]} */
  const taken = [];
  /** @type {(at: {x: number, y: number}, margin: number) => boolean} */
  const isInSight = ({ x, y }, margin) =>
    Math.min(stage.left + x, stage.top + y, stage.width - stage.left - x, stage.height - stage.top - y) >= margin;
  sheet.querySelectorAll("button").forEach((badge, at) => {
    const [x, y] = [(parseFloat(badge.style.left) * width) / 100, (parseFloat(badge.style.top) * height) / 100];
    const corners = [...(outlines[at]?.points ?? [])].map((one) => ({
      x: (one.x * width) / 100 - x,
      y: (one.y * height) / 100 - y,
    }));
    const sides = DIRECTIONS.map((angle) => {
      const along = (/** @type {{x: number, y: number}} */ one) => one.x * Math.cos(angle) + one.y * Math.sin(angle);
      return { angle, corner: corners.reduce((far, one) => (along(one) > along(far) ? one : far), { x: 0, y: 0 }) };
    });
    const places = [0.4, 1.4, 2.4].flatMap((steps) =>
      sides.map(({ angle, corner }) => ({
        x: x + corner.x + steps * APART * Math.cos(angle),
        y: y + corner.y + steps * APART * Math.sin(angle),
      })),
    );
    const free = places.filter((one) => taken.every((other) => Math.hypot(one.x - other.x, one.y - other.y) >= APART));
    const place = isInSight({ x, y }, 0) ? free.find((one) => isInSight(one, APART / 2)) : free[0];
    taken.push(place ?? { x, y });
    badge.style.translate = place ? `${place.x - x}px ${place.y - y}px` : "";
  });
}
