// A plot's size and margins. Plotly finds margins by drawing twice, so heatmaps and graphs get theirs here.
import { FONT, MARGIN } from "../theme.js";

const TITLE = 24, TICKS = 20, SCALE = 66; // pixels for an axis title, a row of upright labels, a colour bar

let pen;
function widest(axis, count) {
  pen ??= new OffscreenCanvas(1, 1).getContext("2d");
  pen.font = `${axis.tickfont?.size ?? 12}px ${FONT}`;
  const aliases = Object.values(axis.labelalias ?? {});
  return Math.ceil(Math.max(...[`${count - 1}`, ...aliases].map((label) => pen.measureText(label).width)));
}

function fitHeatmap({ meta: { cells, aspect }, xaxis, yaxis, height }, trace, room) {
  const width = Math.min(room, aspect < 0.5 ? 760 : 520), titled = (axis) => axis.title?.text ? TITLE : 0;
  const l = Math.min(width / 2, widest(yaxis, cells.rows.length) + titled(yaxis) + 8);
  const r = trace.showscale === false ? MARGIN.r : SCALE;
  const across = width - l - r, label = widest(xaxis, cells.columns.length);
  const crowded = label + 4 > across / (xaxis.dtick ? cells.columns.length : xaxis.nticks);
  const tickangle = xaxis.tickangle ?? (crowded ? -90 : 0);
  const b = (tickangle ? label + 8 : TICKS) + titled(xaxis);
  const fixed = { automargin: false, ticklabeloverflow: "allow" };
  return {
    width,
    height: height ?? Math.round((width - l - (MARGIN.r + SCALE) / 2) * aspect) + MARGIN.t + b,
    margin: { l, r, b, t: MARGIN.t, autoexpand: false },
    xaxis: { ...xaxis, ...fixed, tickangle },
    yaxis: { ...yaxis, ...fixed },
  };
}

/** What to lay over `layout`, so that the plot fills a panel `room` pixels wide. */
export function fit({ data, layout }, room) {
  if (layout.meta?.cells) return fitHeatmap(layout, data[0], room);
  const height = layout.height ?? Math.round(Math.min(360, Math.max(300, room * 0.6)));
  if (!layout.meta?.nodes) return { width: room, height };
  return {
    width: room,
    height: layout.height ?? Math.round(Math.min(440, Math.max(320, room * 0.6))),
    margin: { ...MARGIN, autoexpand: false },
  };
}
