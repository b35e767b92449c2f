// The legend and the colour bar of a heatmap or a graph, as text under it: that is quick to draw, wraps, and
// leaves neighbouring plots level.
import { element } from "../dom.js";
import { unplain } from "./cells.js";

function swatch({ symbol, color, line }) {
  if (symbol === "square-open") return `border: 2px solid ${color}`;
  const border = `border: ${line.width > 2 ? 2 : 1}px solid ${line.color}`;
  return `background: ${color}; border-radius: ${symbol ? 0 : "50%"}; ${border}`;
}

function key({ name, marker, line }) {
  const stroke = () => `border-top: 3px ${line.dash === "dot" ? "dotted" : "solid"} ${line.color}`;
  const mark = element("i", marker ? { style: swatch(marker) } : { style: stroke(), class: "alpine-line" });
  return element("span", {}, mark, unplain(name));
}

function scale({ colorscale, colorbar, zmin, zmax }) {
  const stops = colorscale.map(([stop, colour]) => `${colour} ${100 * stop}%`);
  const bar = element("i", {
    class: "alpine-ramp",
    style: `background: linear-gradient(to right, ${stops})`,
  });
  const [low, high] = [zmin, zmax].map((end) => `${Number(end.toPrecision(3))}`.replace("-", "−"));
  return element("span", {}, `${unplain(colorbar.title.text)}: ${low}`, bar, high);
}

/** Take the legend and the colour bar out of a figure, and return their entries as elements. */
export function liftKeys(figure) {
  const { data, layout } = figure, isListed = (item) => item.meta === "key" || item.showlegend;
  const scaled = data.filter((trace) => trace.colorbar?.title && trace.type === "heatmap");
  for (const trace of scaled) trace.showscale = false;
  figure.data = data.filter((trace) => trace.meta !== "key");
  layout.showlegend = false;
  return [...scaled.map(scale), ...[...layout.shapes ?? [], ...data].filter(isListed).map(key)];
}
