// A plotly figure, sized to its panel and coloured for the theme. What plotly would draw slowly comes as
// plain data in `layout.meta`: a `graph`, which lies under the plot, and the `legend` of a graph or a heatmap.
import { cellCursor } from "../cell_cursor.js";
import { element } from "../dom.js";
import { graphView } from "../graph.js";
import { key, ramp } from "../legend.js";
import { cursor, describe, locate, rules } from "../plots/cells.js";
import { fit } from "../plots/fit.js";
import { template, themed } from "../theme.js";
import { rows } from "../wire.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, typesetMath: false, showTips: false };
const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

function dequantise({ codes, low, step }) {
  const values = Array.from({ length: 255 }, (_, code) => Math.round((low + code * step) * 1e12) / 1e12);
  const data = new Float64Array(codes.data.length);
  for (let i = 0; i < data.length; i++) data[i] = values[codes.data[i]] ?? NaN;
  return rows({ data, shape: codes.shape });
}

/** A copy of unpacked content as plotly takes it, in today's colours. */
function expand(value, isColour = false) {
  if (typeof value === "string") return isColour ? themed(value) : value;
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => expand(item, isColour));
  if (value.codes?.shape) return dequantise(value);
  if (ArrayBuffer.isView(value.data)) return value.shape.length === 2 ? rows(value) : value.data;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, expand(item, /color(scale|way|s)?$/.test(key))]),
  );
}

function colourBar(name, { colorscale, zmin, zmax }) {
  return ramp(name, colorscale.map(([stop, colour]) => `${colour} ${100 * stop}%`), zmin, zmax);
}

export async function mount(root, props, context) {
  const plot = element("div"), legend = element("div", { class: "alpine-legend" });
  const box = element("div", { class: "alpine-sheet" }, plot), graph = graphView("The graph");
  root.append(box, legend);
  let content = props, meta = {}, shapes = [], room = 0, marked = false, pointing = false;

  async function draw() {
    room = root.clientWidth;
    const { data, layout } = expand(content);
    meta = layout.meta ?? {};
    Object.assign(layout, fit(layout, room || 600));
    shapes = [...meta.cells ? rules(meta.cells) : [], ...layout.shapes ?? []];
    marked = false;
    legend.replaceChildren(
      typeof meta.scale === "string" ? colourBar(meta.scale, data[0]) : "",
      ...(meta.legend ?? []).map((entry) => key(entry.mark, entry)),
    );
    if (meta.cells?.kinds.length) {
      const kinds = meta.cells.kinds.map((kind) => kind.replace(/[&<>]/g, (sign) => ESCAPES[sign]));
      data[0].hovertext = data[0].customdata.map((row) => Array.from(row, (code) => kinds[code]));
    }
    root.classList.toggle("alpine-cells", Boolean(meta.cells));
    root.tabIndex = meta.cells ? 0 : -1;
    root.setAttribute("role", "group");
    root.setAttribute("aria-label", meta.cells ? "Heatmap: the arrow keys read its cells" : "Plot");
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom"; // a finger must scroll the page
    const defaults = meta.cells ? { heatmap: [{ showscale: false }] } : {}; // the legend has the colour bar
    const look = { shapes, meta: undefined, template: { ...template(), data: defaults } };
    Object.assign(box.style, { width: `${layout.width}px`, height: `${layout.height}px` });
    if (meta.graph) {
      data[0].mode = "none"; // plotly only names the node under the pointer
      box.prepend(graph.root);
      graph.show({ ...meta.graph, x: layout.xaxis.range, y: layout.yaxis.range }, meta.graph.marks);
    } else graph.root.remove();
    await globalThis.Plotly.react(plot, data, { dragmode, ...layout, ...look }, CONFIG);
  }

  function mark(extra) {
    if (extra.length || marked) globalThis.Plotly.relayout(plot, { shapes: [...shapes, ...extra] });
    marked = extra.length > 0;
  }

  const size = () => meta.cells && [meta.cells.rows.length, meta.cells.columns.length];
  const point = cellCursor(root, size, (cell, byKey) => {
    const exact = content.data[0].z.exact ?? true;
    const { words = "", pair = null } = cell ? describe(plot.data[0], meta.cells, ...cell, exact) : {};
    context.say(words);
    pointing = true;
    context.point(pair);
    pointing = false;
    mark(byKey ? [cursor(...cell)] : []);
  });

  await draw();
  plot.on("plotly_hover", ({ points: [cell] }) => cell.curveNumber === 0 && point([cell.y, cell.x]));
  plot.addEventListener("mouseleave", () => point(null));
  context.onPoint((pair) => {
    if (meta.graph) {
      const ends = (pair ?? []).map((label) => meta.graph.labels.indexOf(label));
      graph.light(ends.includes(-1) ? [] : ends);
    }
    if (!meta.cells?.link || pointing) return;
    const cell = locate(meta.cells, pair);
    mark(cell ? [cursor(...cell)] : []);
  });
  const resized = new ResizeObserver(() => root.clientWidth && root.clientWidth !== room && draw());
  resized.observe(root);
  return {
    update(next) {
      content = next;
      return draw();
    },
    redraw: draw,
    destroy() {
      resized.disconnect();
      graph.destroy();
      globalThis.Plotly.purge(plot);
    },
  };
}
