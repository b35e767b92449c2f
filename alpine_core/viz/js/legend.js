// Entries of a legend, as text under a drawing: that is quick to draw, wraps, and leaves neighbours level.
import { element } from "./dom.js";
import { variable } from "./theme.js";

/** `mark` is "line", "disc" or "square", in a style as graph.js takes it. */
export function key(mark, { name, stroke, fill, width = 1, dashed }) {
  const border = mark === "line" ? "border-top: 3px" : `border: ${Math.min(2, width)}px`;
  const style = `${border} ${dashed ? "dotted" : "solid"} ${variable(stroke)}; background: ${variable(fill)}`;
  return element("span", {}, element("i", { class: `alpine-${mark}`, style }), name);
}

/** A colour bar from `low` to `high`, through CSS colour stops. */
export function ramp(name, stops, low, high) {
  const style = `background: linear-gradient(to right, ${stops})`;
  const end = (value) => `${Number(value.toPrecision(3))}`.replace("-", "−");
  return element(
    "span",
    {},
    `${name}: ${end(low)}`,
    element("i", { class: "alpine-ramp", style }),
    end(high),
  );
}
