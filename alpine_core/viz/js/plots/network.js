// A graph's edges, and a large graph's nodes, as a few paths under its plot. Plotly would make an element for each.
import { arrow, shape } from "../svg.js";

const ARROWED = 150; // edges of one kind; more arrowheads than this would hide the nodes
const MARKED = 60; // nodes; a larger graph leaves plotly only the hovering

/** Take those parts out of a fitted figure from `draw_graph`, and return them as SVG elements. */
export function liftNetwork({ data, layout }) {
  const { width, height, margin, xaxis, yaxis, meta: { nodes } } = layout;
  const [[left, right], [bottom, top]] = [xaxis.range, yaxis.range];
  const sx = (width - margin.l - margin.r) / (right - left),
    sy = (height - margin.t - margin.b) / (bottom - top);
  const place = (x, y) => [margin.l + (x - left) * sx, margin.t + (y - top) * sy];

  const isEdges = (item) => item.type === "path" && item.layer === "below";
  const edges = (layout.shapes ?? []).filter(isEdges).map(({ path, line, opacity = 1 }) => {
    const stroke = { stroke: line.color, "stroke-width": line.width, "stroke-opacity": opacity };
    const segments = path.split("M", ARROWED + 2).slice(1);
    if (segments.length > ARROWED) {
      const transform = `translate(${place(0, 0)}) scale(${sx} ${sy})`;
      return shape("path", {
        d: path,
        transform,
        "vector-effect": "non-scaling-stroke",
        fill: "none",
        ...stroke,
      });
    }
    const arrows = segments.map((segment) => {
      const [x0, y0, x1, y1] = segment.split(/[,L]/).map(Number);
      return arrow(place(x0, y0), place(x1, y1), nodes.size / 2 + 1, 5 + 2 * line.width);
    });
    const [shafts, heads] = [0, 1].map((part) => arrows.map((parts) => parts[part]).join(""));
    return shape(
      "g",
      { "stroke-dasharray": line.dash === "dot" ? "3 3" : "none" },
      shape("path", { d: shafts, ...stroke }),
      shape("path", { d: heads, fill: line.color }),
    );
  });
  layout.shapes = layout.shapes?.filter((item) => !isEdges(item));

  const dots = data.filter((trace) => trace.meta === "nodes" && nodes.at.length > MARKED).map((trace) => {
    const { size, color, line } = trace.marker, radius = size / 2, half = `a${radius},${radius} 0 1 0`;
    const discs = Array.from(
      trace.x,
      (x, i) => `M${place(x, trace.y[i])}m${-radius},0${half} ${size},0${half} ${-size},0`,
    );
    Object.assign(trace, { mode: "none", hoveron: "points" });
    return shape("path", { d: discs.join(""), fill: color, stroke: line.color, "stroke-width": line.width });
  });
  return [...edges, ...dots];
}
