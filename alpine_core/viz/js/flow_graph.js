// A small DAG whose edges swell with the chance that a walk takes them.
import { shape } from "./svg.js";

const WIDTH = 380, HEIGHT = 210, RADIUS = 11, MARGIN = 17;

/** `at` holds each node's place in the unit square. */
export function flowGraph({ labels, edges, at }) {
  const places = at.map((
    [x, y],
  ) => [MARGIN + x * (WIDTH - 2 * MARGIN), HEIGHT - MARGIN - y * (HEIGHT - 2 * MARGIN)]);
  const arrows = edges.map(([i, k]) => {
    const [x, y] = places[i],
      dx = places[k][0] - x,
      dy = places[k][1] - y,
      tip = Math.hypot(dx, dy) - RADIUS - 2;
    return shape(
      "g",
      { transform: `translate(${x} ${y}) rotate(${Math.atan2(dy, dx) * 180 / Math.PI})` },
      shape("line", { x2: tip - 8 }),
      shape("path", { d: `M${tip},0l-10,-5v10z` }),
    );
  });
  const nodes = labels.map((label, i) =>
    shape(
      "g",
      { transform: `translate(${places[i].join(" ")})` },
      shape("circle", { r: RADIUS }),
      shape("text", {}, label),
    )
  );
  const light = shape("polyline", {});
  const label = `The graph. Its edges: ${edges.map(([i, k]) => `${labels[i]} to ${labels[k]}`).join(", ")}`;
  return {
    root: shape(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
      light,
      ...arrows,
      ...nodes,
    ),
    /** `kinds` has "observed", "missed" or "none" for each node. A step to a "none" is a wrong turn. */
    paint(flows, kinds, ends) {
      arrows.forEach((arrow, edge) => {
        arrow.setAttribute("stroke-width", (1 + 5 * flows[edge]).toFixed(2));
        arrow.dataset.flow = flows[edge] < 0.02
          ? "idle"
          : kinds[edges[edge][1]] === "none"
          ? "wrong"
          : "right";
      });
      nodes.forEach((node, i) => {
        node.dataset.kind = kinds[i];
        node.classList.toggle("alpine-end", ends.includes(i));
      });
    },
    /** Light the line between two nodes, or none. */
    light: (pair) => light.setAttribute("points", (pair ?? []).map((node) => places[node]).join(" ")),
  };
}
