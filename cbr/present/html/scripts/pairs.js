// Two cases in conflict, side by side, with the reason.

const ROLE_NOTES = { group: "not compared", finding: "a finding" };
const shownValue = (column, row) => String(valueAt(column, row) ?? (column.role === "finding" ? "not recorded" : "blank"));

/** What a case's reason makes of one of its facts, where that differs from the fact. */
function reasonNote(feature, row) {
  const code = feature.role === "feature" && data.rule?.kind === "precedent" && anchorsOf(feature)[row];
  if (code === false || code === codesOf(feature)[row]) return false;
  return feature.kind === "factor" ? "not part of its reason" : `its reason: ${feature.values[code]} is enough`;
}

/** The sentence, and any remark on a column's cell in a row or, with no row, on its name. `high` got the higher outcome. */
function precedentClash(high, low) {
  const group = groupOf(factsOf(high)), aim = topGrade > 1 ? "a higher outcome" : outcomeText(1);
  const gap = (feature) => binding(group, feature, 0, true)(low) - binding(group, feature, 1, true)(high);
  const unsure = features.filter((feature) => !(gap(feature) >= 0));
  const reasoned = features.some((feature) => reasonNote(feature, high) || reasonNote(feature, low));
  const blank = features.some((feature) => !anchorsOf(feature)[high] || !anchorsOf(feature)[low]);
  const same = !blank && !reasoned && features.every((feature) => !gap(feature));
  const yet = [", yet it got ", el("b", {}, outcomeText(grades[low])), " and ", caseLink(high), " got ", el("b", {}, outcomeText(grades[high])), "."];
  const claim = same ? [" has the same facts as ", caseLink(high)]
    : [unsure.length ? " may be" : " is", " at least as strong as ", caseLink(high), ` for ${aim} in every respect`, reasoned && " that their stated reasons rely on"];
  const blanks = unsure.length ? ` It depends on the blank in ${unsure.map(labelOf).join(", ")}.` : blank && " No value for the blanks would change that.";
  return {
    sentence: ["Case ", caseLink(low), claim, yet, blanks],
    remark: (column, row) => column.role === "feature" && row === low && gap(column) > 0 && "▲\u00a0stronger",
  };
}

function hierarchyClash(first, second) {
  const places = [...data.rule.nodes.keys()].filter((place) => clashesAt(place, first, [second]).length);
  const remarks = new Map(), nameOf = (place) => findings[place]?.name ?? "the outcome";
  const sentence = places.map((place) => {
    const { leaves, findings: below, dropped } = data.rule.nodes[place];
    const [yes, no] = recorded(place, first) ? [first, second] : [second, first];
    const said = (value) => el("b", {}, findings[place] ? `“${nameOf(place)}: ${["no", "yes"][value]}”` : outcomeText(value));
    remarks.set(nodeColumn(place), "they clash here");
    for (const column of [...leaves.map(([index]) => features[index]), ...below.map(([at]) => findings[at])]) {
      if (!remarks.has(column)) remarks.set(column, `bears on ${nameOf(place)}`);
    }
    return ["Case ", caseLink(no), " is at least as strong as ", caseLink(yes), ` on all that bears on ${nameOf(place)}${dropped?.[yes] || dropped?.[no] ? ", once their reasons are applied" : ""}, yet it got `, said(0), " and ", caseLink(yes), " got ", said(1), ". "];
  });
  return { sentence, remark: (column, row) => row === undefined && remarks.get(column), columns: [...remarks.keys()] };
}

function plainClash(first, second) {
  const same = features.every((feature) => codesOf(feature)[first] === codesOf(feature)[second]);
  const how = same ? "have the same facts" : data.rule.kind === "twins" ? "are alike to the model, since they reach the same thresholds" : "conflict by the model's own definition";
  const got = (row) => [caseLink(row), " got ", el("b", {}, outcomeText(grades[row]))];
  return { sentence: ["Cases ", caseLink(first), " and ", caseLink(second), ` ${how}: `, got(first), " and ", got(second), "."] };
}

/** A row for each column, with a cell for each case. */
function sideBySide(rows, columns, remark = () => false) {
  const note = (text) => text && [" ", el("small", {}, text)];
  const line = (column) => {
    const compared = !["group", "detail", "audit"].includes(column.role), values = rows.map((row) => shownValue(column, row));
    return el("tr", { class: compared && new Set(values).size > 1 && "differs" },
      el("th", { scope: "row" }, breakable(labelOf(column)), note(ROLE_NOTES[column.role]), note(remark(column))),
      rows.map((row, at) => el("td", {}, breakable(values[at]), note(remark(column, row)), note(reasonNote(column, row)))));
  };
  return scrolling(el("table", { class: "pair" },
    rows.length > 1 && el("thead", {}, el("tr", {}, el("td", {}), rows.map((row) => el("th", {}, caseLink(row))))),
    el("tbody", {}, columns.map(line))));
}

/** The same for all that is known of the cases. Of many factors, those that all of them lack are only counted. */
function allFacts(rows, remark) {
  const columns = [rows.length > 1 && "outcome", "detail", "group", "feature", "finding"].flatMap((role) => withRole(role));
  const lacked = (column) => folded && column.kind === "factor" && rows.every((row) => codesOf(column)[row] === 1);
  const shown = columns.filter((column) => !lacked(column)), hidden = columns.length - shown.length;
  return [
    sideBySide(rows, shown, remark),
    hidden > 0 && el("p", { class: "muted" }, `${count(hidden, "other factor")}: absent${rows.length > 1 ? " from both" : ""}.`),
  ];
}

function pairCard(first, second) {
  const rows = [first, second], oriented = grades[first] > grades[second] ? rows : [second, first];
  const { sentence, remark, columns } = ({ precedent: precedentClash, hierarchy: hierarchyClash }[data.rule.kind] ?? plainClash)(...oriented);
  return el("article", { class: "card" }, el("p", {}, sentence), columns ? sideBySide(rows, columns, remark) : allFacts(rows, remark));
}

const pairCards = (pairs) => el("div", { class: "cards" }, pairs.map((pair) => pairCard(...pair)));

for (const place of document.querySelectorAll("[data-pairs]")) fill(place, pairCards(JSON.parse(place.dataset.pairs)));
