// Claims of the scorecard: each with its verdict, over what was stated, asked and found.
import { badge, element } from "../dom.js";

export function mount(root, { claims }) {
  root.append(...claims.map(({ id, claim, verdict, colour, facts }) =>
    element(
      "div",
      {},
      element("div", {}, element("b", {}, element("small", {}, id), claim), badge(verdict, colour)),
      element(
        "dl",
        {},
        ...facts.map(([name, text]) => element("div", {}, element("dt", {}, name), element("dd", {}, text))),
      ),
    )
  ));
}
