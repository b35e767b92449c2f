// The static page: each figure holds all its frames, and its controls choose among them.
import { choice, slider } from "./controls.js";
import { element } from "./dom.js";
import { Figure } from "./figure.js";

function prepare(root) {
  const { controls, frames, props } = JSON.parse(root.querySelector("script").textContent);
  const figure = new Figure(root);
  const chosen = controls.map((control) => control.start);
  const show = () =>
    figure.show(frames[chosen.reduce((at, i, k) => at * controls[k].names.length + i, 0)], props);
  const inputs = controls.map((control, k) =>
    (control.slider ? slider : choice)(control, (index) => {
      chosen[k] = index;
      show();
    })
  );
  if (inputs.length) root.prepend(element("div", { class: "alpine-controls" }, ...inputs));

  // A figure is drawn when it comes near the screen, so that a long page opens at once.
  root.dataset.state = "waiting";
  let drawing;
  const wake = () => drawing ??= show();
  new IntersectionObserver((seen) => seen.some((entry) => entry.isIntersecting) && wake(), {
    rootMargin: "600px",
  }).observe(root);
  return () => root.closest("details:not([open])") ?? wake(); // a folded figure has no width yet
}

/** An anchor inside a figure exists only once that is drawn, and the figures above it settle its place. */
async function followAnchor(wakers) {
  const id = location.hash.slice(1);
  if (!id || document.getElementById(id)) return;
  await Promise.all(wakers.map((wake) => wake()));
  document.getElementById(id)?.scrollIntoView({ behavior: "instant" });
}

export function start() {
  const all = () => {
    const wakers = [...document.querySelectorAll("figure.alpine-figure")].map(prepare);
    addEventListener("hashchange", () => followAnchor(wakers));
    followAnchor(wakers);
  };
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", all);
  else all();
}
