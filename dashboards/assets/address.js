// What a page shows besides its filters is kept after the # of its URL, so that every view can be shared.

/** @param {string} name */
function read(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

/** @type {Map<string, string | null>} */
const unsaved = new Map();
let timer = 0;

/** Includes changes that the URL does not have yet. @param {string} name */
export function current(name) {
  return unsaved.has(name) ? (unsaved.get(name) ?? null) : read(name);
}

/**
 * Browsers limit how often a URL may change, so a drag is saved when it rests.
 * @param {string} name @param {string | null} value @param {boolean} [lazily]
 */
export function write(name, value, lazily = false) {
  unsaved.set(name, value);
  clearTimeout(timer);
  if (lazily) timer = setTimeout(save, 150);
  else save();
  dispatchEvent(new Event("viewchange"));
}

/** The whole view with its #, or empty text. @param {(name: string) => boolean} [wanted] */
export function fragment(wanted = () => true) {
  const state = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
  unsaved.forEach((value, name) => (value === null ? state.delete(name) : state.set(name, value)));
  const text = String(new URLSearchParams([...state].filter(([name]) => wanted(name))));
  return text && `#${text.replaceAll("%2C", ",")}`;
}

function save() {
  if (unsaved.size) history.replaceState(null, "", location.pathname + location.search + fragment());
  unsaved.clear();
}

// The end of a gesture. The next thing may be a reload, or a link.
for (const end of ["click", "keyup"]) addEventListener(end, save);
