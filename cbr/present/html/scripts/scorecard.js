// A scorecard's answer to new facts, and its precedents. It mirrors card.py and citing.py in cbr/reasoners/scorecard.

const reached = (starts, amount) => starts.filter((start) => start <= amount).length;

/** The whole points of a feature at an amount, which is null for a blank. */
function pointsOf(feature, amount) {
  const steps = data.card.steps[feature.index];
  if (!steps) return 0;
  if (amount === null) return steps.blank;
  return steps.points[feature.kind === "numeric" ? reached(steps.starts, amount) : amount - 1];
}

const tidy = (number) => Number(number.toPrecision(14));
const inUnits = (points) => tidy(points * data.card.unit);
const scoreOf = (total) => inUnits(total + Math.round(data.card.base / data.card.unit));
const totalOf = (facts) => features.reduce((sum, feature) => sum + pointsOf(feature, facts[feature.index]), 0);

/** How strongly facts speak for one side, with each blank at its best for that side or else at its worst. */
function levelsOf(facts, upward, best) {
  const [group] = data.rule.groups;
  return features.map((feature) => {
    const amount = facts[feature.index];
    return (upward ? 1 : -1) * (amount === null ? extreme(group, feature, upward === best) : strength(group, feature, amount));
  });
}

function compareKeys(ours, theirs) {
  const at = ours.findIndex((key, place) => key !== theirs[place]);
  return at < 0 ? 0 : ours[at] < theirs[at] ? -1 : 1;
}

/** The best precedent in line for one side, among those whose grade and total `fits`; undefined if there is none. */
function bestCited(facts, upward, without, fits) {
  const { card } = data, own = levelsOf(facts, upward, false), total = totalOf(facts), inLine = unpack(card.inLine);
  card.totals ??= allRows.map((row) => totalOf(factsOf(row)));
  let best;
  for (const row of allRows) {
    if (!inLine[row] || row === without || !fits(grades[row], card.totals[row])) continue;
    const levels = levelsOf(factsOf(row), upward, true), worse = levels.filter((level, at) => level > own[at]).length;
    const error = card.scale ? card.scale[grades[row]] - scoreOf(card.totals[row]) : 0;
    const key = [worse, Math.abs(total - card.totals[row]), ...levels.map((level) => -level), Math.abs(error), error];
    if (!best || compareKeys(key, best.key) < 0) best = { row, upward, key };
  }
  return best;
}

/** What the card says of these facts, citing any case but one. */
function cardAnswer(facts, without = -1) {
  const { card } = data, total = totalOf(facts), grade = reached(card.cuts, total);
  const supporting = (upward) => bestCited(facts, upward, without,
    (theirs, sum) => (card.scale || theirs === grade) && (upward ? sum <= total : sum >= total));
  const rising = Boolean(card.scale) || grade > 0, falling = Boolean(card.scale) || grade < topGrade;
  const cited = (rising && supporting(true)) || (falling && supporting(false)) || undefined;
  const other = !(cited?.upward ?? rising);
  const against = card.scale ? supporting(other) : bestCited(facts, other, without, (theirs) => (other ? theirs > grade : theirs < grade));
  const answer = { total, grade, score: scoreOf(total), cited, against };
  if (card.scale) {
    const [low, high] = card.errors[reached(card.edges, total)].map((error) => Math.max(tidy(answer.score + error), card.signed ? -Infinity : 0));
    return { ...answer, low, high };
  }
  const above = [1, ...card.even.map((even) => 1 / (1 + Math.exp(-card.perPoint * (total - even)))), 0];
  return { ...answer, probability: above[grade] - above[grade + 1] };
}

const figure = (number) => number.toLocaleString("en", { maximumSignificantDigits: 14 });
const signedFigure = (number) => (number > 0 ? "+" : "") + figure(number + 0);
const factText = (feature, amount) => (amount === null ? "blank" : String(feature.kind === "numeric" ? amount : feature.values[amount]));

function cardText({ grade, score, probability, low, high }) {
  const likely = probability > 0.99 ? "over 99" : Math.round(100 * probability);
  return "Suggested by the scorecard: " + (data.card.scale
    ? `${outcomeColumn.name} of about ${figure(score)} (80% range: ${figure(low)} to ${figure(high)}).`
    : `${outcomeText(grade)} (${likely}% likely).`);
}

const pointsTable = (header, rows) => scrolling(el("table", {},
  el("thead", {}, el("tr", {}, header.map((cell) => el("th", { class: cell === "points" && "number" }, cell)))),
  el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell, at) => el("td", { class: header[at] === "points" && "number" }, cell)))))));

function citedSection(id, title, facts, { row, upward }) {
  const theirs = factsOf(row), own = levelsOf(facts, upward, false), needed = levelsOf(theirs, upward, true);
  const blank = ({ index }) => facts[index] === null || theirs[index] === null;
  const kind = (feature) => (own[feature.index] >= needed[feature.index] ? "stronger" : blank(feature) ? "not known" : "weaker");
  const differing = features.filter((feature) => own[feature.index] !== needed[feature.index] || blank(feature));
  const rows = ["weaker", "not known", "stronger"].flatMap((wanted) => differing.filter((feature) => kind(feature) === wanted).map((feature) => {
    const [here, there] = [facts, theirs].map((both) => both[feature.index]);
    return [labelOf(feature), factText(feature, here), factText(feature, there), signedFigure(inUnits(pointsOf(feature, here) - pointsOf(feature, there))), wanted];
  }));
  const totals = [facts, theirs].map(totalOf), aim = topGrade > 1 ? `a ${upward ? "higher" : "lower"} outcome` : outcomeText(grades[row]);
  const sum = ["score", ...totals.map((total) => figure(scoreOf(total))), signedFigure(inUnits(totals[0] - totals[1])), ""];
  return el("section", { id }, el("h2", {}, title),
    el("p", {}, "Case ", caseLink(row), ` was decided ${outcomeText(grades[row])}.`, !rows.length && " It has the same facts."),
    rows.length > 0 && pointsTable(["fact", "here", "there", "points", `for ${aim}`], [...rows, sum]));
}

function cardGrounds(facts, { score, cited, against }) {
  const { card } = data, scored = features.filter((feature) => card.steps[feature.index]);
  const rows = scored.map((feature) => [labelOf(feature), factText(feature, facts[feature.index]), figure(inUnits(pointsOf(feature, facts[feature.index])))]);
  const title = (found, usual) => (card.scale ? `A precedent from ${found.upward ? "below" : "above"}` : usual);
  return [
    el("section", { id: "points" }, el("h2", {}, "Its points"),
      pointsTable(["fact", "value", "points"], [...(card.scale ? [["base", "", figure(card.base)]] : []), ...rows, ["score", "", figure(score)]]),
      el("p", { class: "muted" }, card.record, facts.includes(null) && " A blank gets the average points of its column.")),
    cited ? citedSection("cited", title(cited, "The precedent to cite"), facts, cited) : el("p", {}, "There is no precedent to cite for it."),
    against && citedSection("against", title(against, "The best for the other side"), facts, against),
  ];
}
