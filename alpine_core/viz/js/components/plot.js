// A plotly figure, sized to its panel and coloured for the theme.
import { element } from "../dom.js";
import { liftTexts } from "../plots/annotate.js";
import { cursor, describe, lights, locate, rule } from "../plots/cells.js";
import { fit } from "../plots/fit.js";
import { liftKeys } from "../plots/keys.js";
import { liftNetwork } from "../plots/network.js";
import { shape } from "../svg.js";
import { template, themed } from "../theme.js";
import { rows } from "../wire.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, typesetMath: false, showTips: false };
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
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

export async function mount(root, props, context) {
  const plot = element("div"), keys = element("div", { class: "alpine-legend" });
  const layer = shape("svg", { class: "alpine-layer", "aria-hidden": true });
  const box = element("div", { class: "alpine-sheet" }, layer, plot);
  root.append(box, keys);
  let content = props, meta = {}, shapes = [], room = 0, at = [0, 0], marked = false, pointing = false;

  async function draw() {
    room = root.clientWidth;
    const figure = expand(content);
    meta = figure.layout.meta ?? {};
    Object.assign(figure.layout, fit(figure.layout, room || 600));
    keys.replaceChildren(...meta.cells || meta.nodes ? liftKeys(figure) : []);
    layer.replaceChildren(...meta.nodes ? liftNetwork(figure) : meta.cells ? liftTexts(figure) : []);
    if (meta.cells) rule(figure);
    const { data, layout } = figure;
    shapes = layout.shapes ?? [];
    marked = false;
    if (meta.cells?.kinds.length) {
      const kinds = meta.cells.kinds.map((kind) => kind.replace(/[&<>]/g, (sign) => ESCAPES[sign]));
      data[0].hovertext = data[0].customdata.map((row) => Array.from(row, (code) => kinds[code]));
    }
    root.classList.toggle("alpine-cells", Boolean(meta.cells));
    root.tabIndex = meta.cells ? 0 : -1;
    root.setAttribute("role", "group");
    root.setAttribute("aria-label", meta.cells ? "Heatmap: the arrow keys read its cells" : "Plot");
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom"; // a finger must scroll the page
    const look = { meta: undefined, template: template() };
    box.style.width = `${layout.width}px`;
    await globalThis.Plotly.react(plot, data, { dragmode, ...layout, ...look }, CONFIG);
  }

  function mark(extra) {
    if (extra.length || marked) globalThis.Plotly.relayout(plot, { shapes: [...shapes, ...extra] });
    marked = extra.length > 0;
  }

  function point(row, column) {
    const { words, pair } = describe(plot.data[0], meta.cells, row, column, content.data[0].z.exact ?? true);
    at = [row, column];
    context.say(words);
    pointing = true;
    context.point(pair);
    pointing = false;
  }

  function leave() {
    if (!meta.cells) return;
    mark([]);
    context.say("");
    context.point(null);
  }

  function onKey(event) {
    if (!meta.cells || !STEPS[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    const last = [meta.cells.rows.length - 1, meta.cells.columns.length - 1];
    point(...at.map((index, axis) => Math.max(0, Math.min(last[axis], index + STEPS[event.key][axis]))));
    mark([cursor(...at)]);
  }

  await draw();
  plot.on(
    "plotly_hover",
    ({ points: [cell] }) => meta.cells && cell.curveNumber === 0 && point(cell.y, cell.x),
  );
  plot.addEventListener("mouseleave", leave);
  root.addEventListener("keydown", onKey);
  root.addEventListener("blur", leave);
  context.onPoint((pair) => {
    if (meta.nodes) mark(lights(meta.nodes, pair));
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
      globalThis.Plotly.purge(plot);
    },
  };
}
