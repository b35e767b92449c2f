// The texts in a heatmap's cells, as SVG over its plot. Plotly would measure each one.
import { shape } from "../svg.js";
import { unplain } from "./cells.js";

const brightness = (hex) =>
  [0.3, 0.59, 0.11].reduce((sum, share, i) => sum + share * parseInt(hex.slice(1 + 2 * i, 3 + 2 * i), 16), 0);

/** Black or white, whichever shows on the cell of this value. */
function ink({ colorscale, zmin, zmax }, value) {
  const share = Math.max(0, Math.min(1, (value - zmin) / (zmax - zmin)));
  const next = Math.max(1, colorscale.findIndex(([stop]) => stop >= share));
  const [[from, low], [to, high]] = colorscale.slice(next - 1), part = (share - from) / (to - from);
  return (1 - part) * brightness(low) + part * brightness(high) < 135 ? "#fff" : "#000";
}

/** Take the texts out of a fitted figure from `heatmap`, and return them as SVG elements. */
export function liftTexts({ data: [trace], layout: { width, height, margin, xaxis, yaxis } }) {
  if (!trace.texttemplate) return [];
  delete trace.texttemplate;
  xaxis.fixedrange = yaxis.fixedrange = true; // the texts would not follow a zoom
  const across = (width - margin.l - margin.r) / trace.z[0].length;
  const down = (height - margin.t - margin.b) / trace.z.length;
  return trace.text.flatMap((texts, row) =>
    texts.map((text, column) => {
      const value = trace.z[row][column], known = Number.isFinite(value);
      return shape("text", {
        x: margin.l + (column + 0.5) * across,
        y: margin.t + (row + 0.5) * down,
        fill: known ? ink(trace, value) : "currentColor",
        "font-size": known ? 11 : 10,
      }, unplain(text));
    })
  );
}
