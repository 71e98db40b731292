import { align } from "./align.js";
import { Viewer } from "./viewer.js";

const POLL_MILLISECONDS = 1500;

const roots = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".viewer"));
const viewers = [...roots].map((root) => new Viewer(root));
const aligning = document.querySelector("form#align");
if (aligning instanceof HTMLFormElement) align(aligning, viewers);

// Filters that are left at "any" stay out of the URL.
document.querySelector("form.filters")?.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  [...formData].filter(([, value]) => value === "").forEach(([name]) => formData.delete(name));
});

/** Keeps the live page current by fetching it again. @param {HTMLElement} live */
async function poll(live) {
  const paused = document.querySelector("#pause:checked") || document.hidden || !getSelection()?.isCollapsed;
  if (!paused) {
    const text = await fetch(location.href).then((reply) => (reply.ok ? reply.text() : null)).catch(() => null);
    const fresh = text === null ? null : new DOMParser().parseFromString(text, "text/html").getElementById("live");
    document.getElementById("stale")?.toggleAttribute("hidden", text !== null);
    // The first event has come, and this address now holds a report.
    if (text !== null && !fresh) return location.reload();
    if (fresh && fresh.innerHTML !== live.innerHTML && !live.contains(document.activeElement)) {
      live.replaceChildren(...fresh.childNodes);
    }
  }
  setTimeout(poll, POLL_MILLISECONDS, live);
}

const live = document.getElementById("live");
if (live) setTimeout(poll, POLL_MILLISECONDS, live);
