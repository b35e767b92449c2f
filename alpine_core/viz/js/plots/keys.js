// The legend of a heatmap or a graph, as text under it: it wraps, and leaves neighbouring plots level.
import { element } from "../dom.js";

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

function key({ name, marker, line }) {
  const outlined = marker?.symbol === "square-open";
  const style = marker
    ? `background: ${outlined ? "none" : marker.color}; border-radius: ${marker.symbol ? 0 : "50%"}; ` +
      `border: ${marker.line.width > 2 || outlined ? 2 : 1}px solid ${
        outlined ? marker.color : marker.line.color
      }`
    : `width: 1.4em; height: 0; vertical-align: middle; ` +
      `border-top: 3px ${line.dash === "dot" ? "dotted" : "solid"} ${line.color}`;
  return element("span", {}, element("i", { style }), name.replace(/&\w+;/g, (found) => ENTITIES[found]));
}

/** Take the legend out of a figure, and return its entries as elements. */
export function liftKeys(figure) {
  const listed = [...figure.layout.shapes ?? [], ...figure.data].filter((item) =>
    item.meta === "key" || item.showlegend
  );
  figure.data = figure.data.filter((trace) => trace.meta !== "key");
  figure.layout.showlegend = false;
  return listed.map(key);
}
