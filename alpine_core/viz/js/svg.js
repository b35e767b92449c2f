/** `element`, for SVG. */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Path data for the shaft and the head of an arrow that ends on a disc of this radius. */
export function arrow([x0, y0], [x1, y1], radius, head) {
  const length = Math.hypot(x1 - x0, y1 - y0) || 1, dx = (x1 - x0) / length, dy = (y1 - y0) / length;
  const at = (back, side = 0) => `${x1 - dx * back - dy * side},${y1 - dy * back + dx * side}`;
  const neck = Math.min(length, radius + head);
  return [
    `M${x0},${y0}L${at(neck - 1)}`,
    `M${at(radius)}L${at(neck, head * 0.42)}L${at(neck, -head * 0.42)}Z`,
  ];
}
