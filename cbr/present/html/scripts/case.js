// The view of one case: its facts, what the other cases imply, and all its opponents.

const PAIRS = 6; // on a page

function opponentList(key, title, meaning, row, rows, link) {
  return el("section", {}, el("h2", {}, title), el("p", { class: "muted" }, meaning, link),
    rows.length > 0 && paged(key, rows, PAIRS, "Pairs", (page) => pairCards(page.map((other) => [row, other]))));
}

function opponentLists(row) {
  if (!data.rule) return el("p", { class: "cut" }, "Its conflicts are unknown: a limit stopped the check.");
  const certain = opponentsOf(row), known = new Set(certain);
  const possible = data.blanks && data.rule.kind === "precedent" ? opponentsOf(row, false).filter((other) => !known.has(other)) : [];
  const noun = data.blanks ? "certain conflict" : "conflict";
  const link = certain.length > 0 && el("span", { class: "screen" }, " ", el("a", { href: address({ cases: "", against: idOf(row) }) }, "List, filter or save them all"), ".");
  return [
    opponentList("opponents", certain.length ? count(certain.length, noun) : `No ${noun}`,
      [data.conflict, certain.length > 1 && " The opponents with most conflicts come first."], row, certain, link),
    possible.length > 0 && opponentList("possible", count(possible.length, "possible conflict"), "These pairs conflict for some values of their blanks, but not for all.", row, possible),
  ];
}

function impliedByOthers(row) {
  if (data.noTrial) return el("p", { class: "muted" }, `The page cannot say what the other cases imply. ${data.noTrial} A report made with ${data.idOption} does.`);
  const facts = factsOf(row), verdict = verdictOn(facts, row);
  return [
    el("p", {}, el("b", {}, "The other cases imply. "), verdictText(verdict)),
    suggestionNote(facts, verdict, true),
    data.card?.answers && el("p", {}, `Suggested by the scorecard: ${estimateText(facts)}.`, SEEN),
    data.learned && el("p", { class: "muted" }, "That uses the report's directions, which were learned with this case among the rest."),
    el("p", { class: "screen" }, el("a", { href: address({ try: idOf(row), without: "" }) }, "See which precedents, and try other facts")),
  ];
}

/** What the trained model makes of a case, in a card apart from the precedents. */
function trainedCard(row) {
  const [answer, ...others] = withRole("trained");
  if (!answer) return false;
  const cited = columnNamed("precedent that it defies"), precedent = cited && valueAt(cited, row);
  const code = codesOf(answer)[row];
  return el("div", { class: "card", id: "trained" },
    el("p", {}, el("b", {}, `The trained model (${data.trained}). `), code ? outcomeText(code - 1) : "It gives no answer."),
    sideBySide([row], others.filter((column) => column !== cited)),
    precedent && el("p", {}, "The precedent that it defies is ", caseLink(rowOf(precedent)), "."));
}

function showCase(parameters) {
  const id = parameters.get("case"), row = rowOf(id);
  if (row < 0) return fill($("#view-case"), el("h1", {}, "No such case"), el("p", {}, `No case has the id “${id}”.`));
  fill($("#view-case"),
    el("h1", {}, "Case ", el("span", { class: "id" }, id)),
    data.scope && el("p", { class: "muted" }, data.scope),
    el("div", { class: "cards own" },
      el("div", { class: "card" }, el("p", {}, el("b", {}, "Its real decision. "), outcomeText(grades[row])), impliedByOthers(row), sideBySide([row], withRole("audit"))),
      trainedCard(row),
      el("div", { class: "card" }, allFacts([row]))),
    data.rule?.kind === "hierarchy" && !data.noTrial && stepList(factsOf(row), verdictOn(factsOf(row), row), row),
    opponentLists(row));
}
