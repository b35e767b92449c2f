// A graph to click on. Its edges, which may be tens of thousands, lie on a canvas under an SVG of the rest.
import { element } from "../dom.js";
import { arrow, shape } from "../svg.js";
import { colour } from "../theme.js";

const LARGE = 13; // the radius of a node that holds its label
const NAMED = 40; // nodes; a larger graph names only those on the walk, and the one pointed at
const ARROWED = 400; // edges
const EDGES_A_FRAME = 800; // a dense graph fills in over a few frames, so that the walk shows at once

export function graphStage(root, choose) {
  const canvas = element("canvas"), hint = element("div", { class: "alpine-hint" });
  const [nodes, marks, pointer] = [0, 1, 2].map(() => shape("g", {}));
  const svg = shape(
    "svg",
    { role: "img", "aria-label": "The graph, and the model’s walk" },
    nodes,
    marks,
    pointer,
  );
  const area = element("div", { class: "alpine-map" }, canvas, svg);
  root.append(area, hint);
  let world, walked, step, xy, radius, short, width, picked, painting;

  function disc(node, kind, size, named) {
    const [x, y] = xy[node], name = world.name(node), inside = short && size >= 9;
    const text = inside
      ? shape("text", { x, y, "font-size": Math.min(12, size * (name.length > 2 ? 0.85 : 1.1)) }, name)
      : shape("text", {
        x: x < 50 ? x - size : x > width - 50 ? x + size : x,
        y: y + size + 8,
        class: `alpine-beside ${x < 50 ? "alpine-left" : x > width - 50 ? "alpine-right" : ""}`,
      }, name.length > 16 ? `${name.slice(0, 15)}…` : name);
    const circle = shape("circle", { cx: x, cy: y, r: size });
    return shape(
      "g",
      { class: `alpine-node ${kind}`, "data-node": node },
      circle,
      inside || named ? text : "",
    );
  }

  const marked = () => short ? Math.max(radius, world.end > 100 ? 11 : 10) : Math.max(radius, 7);
  const large = (node, kind) => disc(node, kind, marked(), true);

  function stroke(from, to, kind, thickness, size = marked()) {
    const [shaft, head] = arrow(xy[from], xy[to], size + 1, 6 + 1.3 * thickness);
    const line = shape("path", { d: shaft, "stroke-width": thickness });
    return shape("g", { class: `alpine-arrow ${kind}` }, line, shape("path", { d: head }));
  }

  function drawEdges(height) {
    const scale = devicePixelRatio, pen = canvas.getContext("2d"), edges = [];
    world.adjacency.forEach((row, from) => {
      for (let to = row.indexOf(1); to >= 0; to = row.indexOf(1, to + 1)) edges.push([xy[from], xy[to]]);
    });
    [canvas.width, canvas.height] = [width * scale, height * scale];
    pen.scale(scale, scale);
    pen.strokeStyle = pen.fillStyle = colour("grey");
    pen.lineWidth = edges.length > ARROWED ? 1 / scale : 1; // a hairline is far quicker to draw
    pen.globalAlpha = Math.min(0.6, 6 / Math.sqrt(edges.length) / pen.lineWidth);
    canvas.style.opacity = Math.min(0.9, 4 / edges.length ** 0.25); // else a dense graph hides the walk
    const rounds = Math.ceil(edges.length / EDGES_A_FRAME);
    cancelAnimationFrame(painting);
    (function paint(round) {
      for (let i = round; i < edges.length; i += rounds) {
        const [from, to] = edges[i];
        pen.beginPath();
        pen.moveTo(...from);
        pen.lineTo(...to);
        pen.stroke();
        if (edges.length <= ARROWED) pen.fill(new Path2D(arrow(from, to, radius + 1, 7)[1]));
      }
      if (round + 1 < rounds) painting = requestAnimationFrame(() => paint(round + 1));
    })(0);
  }

  function layOut() {
    width = area.clientWidth;
    const height = area.clientHeight, margin = LARGE + 4, below = short ? 0 : 10;
    xy = world.at.map(([x, y]) => [
      margin + x * (width - 2 * margin),
      margin + (1 - y) * (height - 2 * margin - below),
    ]);
    radius = Math.max(2.2, Math.min(short ? LARGE : 6, Math.sqrt(width * height / world.end) / 6.5));
    drawEdges(height);
    nodes.replaceChildren(...xy.map((_, node) => disc(node, "", radius, !short && world.end <= NAMED)));
  }

  function drawWalk() {
    const { source, target, answer, steps } = walked, path = answer.filter((token) => token !== world.end);
    const here = answer[step - 1];
    const options = here === undefined ? [] : [...steps[step].probabilities]
      .map((share, node) => ({ share, node }))
      .filter(({ share, node }) => share >= 0.02 && ![world.end, here, answer[step]].includes(node));
    const moves = path.slice(1).map((node, i) => {
      const kind = world.adjacency[path[i]][node] ? "alpine-move" : "alpine-wrong";
      return stroke(path[i], node, `${kind} ${i < step ? "" : "alpine-ahead"}`, i + 1 === step ? 4 : 2.5);
    });
    const halo = here === undefined ? "" : shape("circle", {
      class: "alpine-halo",
      cx: xy[here][0],
      cy: xy[here][1],
      r: marked() + 6,
    });
    marks.replaceChildren(
      halo,
      ...options.map(({ share, node }) => stroke(here, node, "alpine-option", 1 + 5 * share)),
      ...moves,
      ...options.map(({ node }) => large(node, "alpine-option")),
      ...path.map((node) => large(node, "alpine-move")),
      large(source, "alpine-source"),
      large(target, "alpine-target"),
    );
  }

  function draw() {
    const picking = picked !== undefined;
    [...nodes.children].forEach((drawn, node) =>
      drawn.classList.toggle("alpine-beyond", picking && !world.reachability[node][picked])
    );
    pointer.replaceChildren();
    if (picking) marks.replaceChildren(large(picked, "alpine-source"));
    else drawWalk();
    const key = (kind, name) => element("span", { class: `alpine-key alpine-${kind}` }, name);
    const keys = ["source", "target"].map((end) => key(end, end));
    hint.replaceChildren(
      element("b", {}, picking ? "Now click a target." : "Click a source, then a target."),
      ...picking ? [`No path leads from ${world.name(picked)} to a faded node.`] : [
        ...keys,
        key("move", "its path"),
        key("option", "other options"),
        marks.querySelector(".alpine-wrong") ? key("wrong", "not an edge") : "",
      ],
    );
  }

  /** The node nearest to a pointer, if it is within a finger's width. */
  function nearest({ clientX, clientY }) {
    const { left, top } = area.getBoundingClientRect();
    const gaps = xy.map(([x, y]) => Math.hypot(left + x - clientX, top + y - clientY));
    const gap = Math.min(...gaps);
    return gap < 28 ? gaps.indexOf(gap) : undefined;
  }

  function light(node, from) {
    const lit = node !== undefined && node !== world.end;
    const edge = lit && from !== undefined && from !== node;
    pointer.replaceChildren(
      edge ? stroke(from, node, world.adjacency[from][node] ? "alpine-pointed" : "alpine-wrong", 2) : "",
      lit ? large(node, "alpine-pointed") : "",
    );
  }

  area.addEventListener("pointermove", (event) => walked && light(nearest(event)));
  area.addEventListener("pointerleave", () => pointer.replaceChildren());
  area.addEventListener("click", (event) => {
    const node = nearest(event), source = picked;
    picked = source === undefined ? node : undefined;
    if (source === undefined || node === undefined || node === source) draw();
    else choose({ source, target: node });
  });

  function redraw() {
    if (!walked) return;
    layOut();
    draw();
  }
  const resized = new ResizeObserver(() => area.clientWidth !== width && redraw());
  resized.observe(area);
  return {
    open(opened) {
      world = opened;
      short = world.labels.every((name) => name.length <= 3);
      area.classList.toggle("alpine-cyclic", !world.acyclic);
      layOut();
    },
    show(...shown) {
      if (shown[0] !== walked) picked = undefined;
      [walked, step] = shown;
      draw();
    },
    point: (token) => light(token, walked.answer[step - 1]),
    redraw,
    destroy: () => resized.disconnect(),
  };
}
