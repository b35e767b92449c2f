import { badge, element } from "../dom.js";

const WIDE = 40, MANY = 5; // with a longer text or more columns, each row becomes a card on a phone
const SHORT = 10; // a text up to this long stays on one line, where there is room

export function mount(root, { columns, numeric, rows, badges }) {
  const colours = new Map(badges);
  const kind = (i) => numeric[i] && "alpine-number";
  const content = (text) => colours.has(text) ? badge(text, colours.get(text)) : text;
  const cell = (text, i) => {
    const attributes = { class: kind(i), "data-label": columns[i], "data-short": text.length <= SHORT };
    return element("td", attributes, content(text));
  };
  const head = element(
    "tr",
    {},
    ...columns.map((name, i) => element("th", { scope: "col", class: kind(i) }, name)),
  );
  const body = rows.map((row) => element("tr", {}, ...row.map(cell)));
  root.classList.toggle(
    "alpine-wordy",
    columns.length > MANY || rows.flat().some((text) => text.length > WIDE),
  );
  root.tabIndex = 0; // so that the keyboard can scroll it
  root.append(element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}
