// Claims of the scorecard: each with its verdict and the reason, over what was stated, asked and found.
import { badge, element } from "../dom.js";

const MARKS = { holds: "✓ holds", fails: "✗ fails", open: "? open" };
const KINDS = { erratum: "Erratum. ", ours: "Our own claim. " };

const line = (name, ...text) => element("p", {}, element("b", {}, `${name} `), ...text);

function checks({ checks, recipe }) {
  const head = [
    "Case",
    ["none", ""].includes(recipe) ? "Ours" : `Ours, ${recipe} recipe`,
    "Sample",
    "Check",
  ].map((name) => element("th", { scope: "col" }, name));
  const rows = checks.map((check) =>
    element(
      "tr",
      { class: `alpine-${check.outcome}` },
      element("th", { scope: "row" }, [check.case, check.reading].filter(Boolean).join(", ") || "all"),
      element("td", {}, check.ours, " ", element("small", {}, check.interval && `(${check.interval})`)),
      element("td", {}, check.sample || "–"),
      element("td", {}, MARKS[check.outcome]),
    )
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...head)),
    element("tbody", {}, ...rows),
  );
}

function card(claim, colours) {
  const { id, verdict, first, probes, link, section } = claim, anchor = `claim-${id}`;
  const outcome = ({ verdict, ours }) => `${verdict} (${ours}). `;
  const parts = [
    element(
      "header",
      {},
      element("b", {}, element("a", { href: `#${anchor}` }, id), " ", claim.claim),
      badge(verdict, colours[verdict]),
    ),
    element("p", {}, KINDS[claim.kind] ?? "", claim.reason),
    claim.where && line("The paper", `(${claim.where}): ${claim.paper}.`),
    line("Our test:", `${claim.threshold}. ${claim.note}`),
    claim.checks.length && checks(claim),
    first &&
    line("Chosen after seeing a result.", `The first test, “${first.threshold}”, gives: `, outcome(first)),
    probes.length && element(
      "details",
      {},
      element(
        "summary",
        {},
        element("b", {}, "By reading of the weights: "),
        probes.map(({ probe, verdict }) => `${verdict} (${probe})`).join(", "),
      ),
      ...probes.map(({ probe, ours }) => element("p", {}, `${probe}: ${ours}`)),
    ),
    section &&
    line("Evidence:", link ? element("a", { href: link }, section) : `${claim.chapter}, “${section}”`),
  ];
  return element("div", { id: anchor }, ...parts.filter(Boolean));
}

export function mount(root, { claims, colours }) {
  root.append(...claims.map((claim) => card(claim, colours)));
}
