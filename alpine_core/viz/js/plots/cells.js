// Linked views: a heatmap's cell in words, and its pair of nodes lit in a drawn graph.
import { colour } from "../theme.js";

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** The text that Python's `plain` escaped for plotly. */
export const unplain = (text) => text.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity]);

/** The cell at (row, column) in words, and the pair of node labels that it stands for, if any. */
export function describe(trace, cells, row, column, exact) {
  const value = trace.z[row][column];
  const fields = {
    row: cells.rows[row],
    column: cells.columns[column],
    value: Number.isFinite(value) ? `${exact ? "" : "≈ "}${Number(value.toPrecision(3))}` : "not known",
    kind: cells.kinds[trace.customdata?.[row][column]],
  };
  const pair = [fields.row, fields.column];
  return {
    words: cells.words.replace(/\{(row|column|value|kind)\}/g, (_, name) => fields[name]),
    pair: cells.link && (cells.link === "row to column" ? pair : pair.reverse()),
  };
}

/** The (row, column) of a linked heatmap that stands for a pair of node labels, if it shows them. */
export function locate(cells, pair) {
  if (!pair) return null;
  const [row, column] = cells.link === "row to column" ? pair : pair.toReversed();
  const at = [cells.rows.indexOf(row), cells.columns.indexOf(column)];
  return at.includes(-1) ? null : at;
}

/** Rule lines over a heatmap in place of its gaps, so that plotly needs only one pixel for each cell. */
export function rule({ data: [trace], layout }) {
  if (!trace.xgap) return;
  trace.xgap = trace.ygap = 0;
  const bottom = trace.z.length - 0.5, right = trace.z[0].length - 0.5;
  const rows = trace.z.map((_, i) => `M-0.5,${i - 0.5}H${right}`);
  const columns = Array.from(trace.z[0], (_, k) => `M${k - 0.5},-0.5V${bottom}`);
  const line = { color: colour("paper"), width: 1 };
  layout.shapes = [{ type: "path", path: [...rows, ...columns].join(""), line }, ...layout.shapes ?? []];
}

/** The plotly shape that outlines a cell. */
export function cursor(row, column) {
  const line = { color: colour("orange"), width: 2 };
  return { type: "rect", x0: column - 0.5, x1: column + 0.5, y0: row - 0.5, y1: row + 0.5, line };
}

/** The plotly shapes that light a pair: a line, a ring on its first node and a heavier one on its second. */
export function lights({ labels, at, size }, pair) {
  const ends = (pair ?? []).map((label) => at[labels.indexOf(label)]);
  if (!ends.length || ends.includes(undefined)) return [];
  const color = colour("red"), radius = size / 2 + 3, [[x0, y0], [x1, y1]] = ends;
  const ring = { type: "circle", xsizemode: "pixel", ysizemode: "pixel" };
  const box = { x0: -radius, x1: radius, y0: -radius, y1: radius };
  return [
    { type: "line", x0, y0, x1, y1, layer: "between", line: { color, width: 3 } },
    ...ends.map(([xanchor, yanchor], i) => ({
      ...ring,
      ...box,
      xanchor,
      yanchor,
      line: { color, width: 2 + 2 * i },
    })),
  ];
}
