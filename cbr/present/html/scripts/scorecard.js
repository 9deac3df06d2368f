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

/** The score of these facts and their grade, with its probability or, for an amount, its range. */
function cardEstimate(facts) {
  const { card } = data, total = totalOf(facts), grade = reached(card.cuts, total), score = scoreOf(total);
  if (card.scale) {
    const possible = (value) => (card.signed ? value : Math.max(value, 0)), amount = possible(score);
    const [low, high] = card.errors[reached(card.edges, total)].map((error) => possible(tidy(amount + error)));
    return { total, grade, score, amount, low, high };
  }
  const above = [1, ...card.even.map((even) => 1 / (1 + Math.exp(-card.perPoint * (total - even)))), 0];
  return { total, grade, score, probability: above[grade] - above[grade + 1] };
}

/** What the card says of these facts, citing any case but one. */
function cardAnswer(facts, without = -1) {
  const amounts = Boolean(data.card.scale), estimate = cardEstimate(facts), { total, grade } = estimate;
  const supporting = (upward) => bestCited(facts, upward, without,
    (theirs, sum) => (amounts || theirs === grade) && (upward ? sum <= total : sum >= total));
  const rising = amounts || grade > 0, falling = amounts || grade < topGrade;
  const cited = (rising && supporting(true)) || (falling && supporting(false)) || undefined;
  const other = !(cited?.upward ?? rising);
  const against = amounts ? supporting(other) : bestCited(facts, other, without, (theirs) => (other ? theirs > grade : theirs < grade));
  return { ...estimate, cited, against };
}

const figure = (number) => number.toLocaleString("en", { maximumSignificantDigits: 14 });
const signedFigure = (number) => (number > 0 ? "+" : "") + figure(number + 0);
const factText = (feature, amount) => (amount === null ? "blank" : String(feature.kind === "numeric" ? amount : feature.values[amount]));

function estimateText(facts) {
  const { grade, amount, probability, low, high } = cardEstimate(facts);
  if (data.card.scale) return `${outcomeColumn.name} of about ${figure(amount)} (80% range: ${figure(low)} to ${figure(high)})`;
  return `${outcomeText(grade)} (${probability > 0.99 ? "over 99" : Math.round(100 * probability)}% likely)`;
}

const SEEN = " The card was fitted with that case among the rest.";

/** Where precedent settles nothing or is contested: the card's suggestion, or why there is none. */
function suggestionNote(facts, { status, contested }, seen) {
  const { card } = data;
  if (!card || card.answers || (status === "decided" && !contested)) return false;
  const lead = card.better ? `Not forced, only suggested by a scorecard: ${estimateText(facts)}.` : "Nothing is suggested by a scorecard.";
  return el("p", { class: "suggestion" }, lead, " ", el("span", { class: "muted" }, card.record, card.better && seen && SEEN));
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
  const title = (found, usual) => (card.scale ? `A precedent that scores no ${found.upward ? "higher" : "lower"}` : usual);
  return [
    el("section", { id: "points" }, el("h2", {}, "Its points"),
      pointsTable(["fact", "value", "points"], [...(card.scale ? [["base", "", figure(card.base)]] : []), ...rows, ["score", "", figure(score)]]),
      el("p", { class: "muted" }, card.record, facts.includes(null) && " A blank gets the average points of its column, unless past blanks fared clearly better or worse.")),
    cited ? citedSection("cited", title(cited, "The precedent to cite"), facts, cited) : el("p", {}, "There is no precedent to cite for it."),
    against && against.row !== cited?.row && citedSection("against", title(against, "The best for the other side"), facts, against),
    (cited || against) && el("p", { class: "muted" }, "Beside a precedent, the points are those here less those there. ", card.direction),
  ];
}
