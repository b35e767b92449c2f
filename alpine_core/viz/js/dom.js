/** Make an element. Children that are strings stay text, whatever they hold. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children);
  return made;
}

/** A verdict, framed in a colour of the palette. */
export function badge(text, colour) {
  return element("span", { class: "alpine-badge", style: `--badge: var(--alpine-${colour})` }, text);
}
