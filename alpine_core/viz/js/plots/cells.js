// A heatmap's cells: each in words, and the pair of nodes that it stands for.
import { colour } from "../theme.js";

const RULED = 40; // cells to a side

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

/** Plotly shapes that part the cells. With its own gaps, plotly would encode a full-size image each time. */
export function rules({ rows, columns }) {
  if (Math.max(rows.length, columns.length) > RULED) return [];
  const across = rows.map((_, i) => `M-0.5,${i - 0.5}H${columns.length - 0.5}`);
  const down = columns.map((_, k) => `M${k - 0.5},-0.5V${rows.length - 0.5}`);
  return [{ type: "path", path: [...across, ...down].join(""), line: { color: colour("paper"), width: 1 } }];
}

/** The plotly shape that outlines a cell. */
export function cursor(row, column) {
  const line = { color: colour("orange"), width: 2 };
  return { type: "rect", x0: column - 0.5, x1: column + 0.5, y0: row - 0.5, y1: row + 0.5, line };
}
