import { badge, element } from "../dom.js";

const WIDE = 40; // a table with a longer text than this becomes one card for each row on a phone
const SHORT = 10; // a text up to this long stays on one line

export function mount(root, { columns, numeric, rows, badges }) {
  const colours = new Map(badges);
  const kind = (i) => numeric[i] && "alpine-number";
  const content = (text) => colours.has(text) ? badge(text, colours.get(text)) : text;
  const cell = (text, i) => {
    const style = text.length <= SHORT && "white-space: nowrap";
    return element("td", { class: kind(i), "data-label": columns[i], style }, content(text));
  };
  const head = element(
    "tr",
    {},
    ...columns.map((name, i) => element("th", { scope: "col", class: kind(i) }, name)),
  );
  const body = rows.map((row) => element("tr", {}, ...row.map(cell)));
  root.classList.toggle("alpine-wordy", rows.some((row) => row.some((text) => text.length > WIDE)));
  root.tabIndex = 0; // so that the keyboard can scroll it
  root.append(element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}
