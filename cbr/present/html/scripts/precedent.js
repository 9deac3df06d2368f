// Precedent: which cases conflict, and which force an outcome. It mirrors cbr/reasoners/forcing.py.
// A case is a floor (side 1) for stronger cases, and a ceiling (side 0) for weaker ones.

/** The cases that can bind these facts, with their directions; undefined if there are none. */
function groupOf(facts) {
  const { groups, within } = data.rule;
  const group = within === null ? groups[0] : groups.find(({ value }) => value === facts[within]);
  const feature = features[within];
  if (group) group.rows ??= allRows.filter((row) => !feature || amountOf(feature, codesOf(feature)[row]) === group.value);
  return group;
}

/** How strongly an amount speaks for the higher outcome. */
function strength(group, feature, amount) {
  const order = group.orders[feature.index];
  return group.signs[feature.index] * (order ? order[amount - 1] + 1 : amount);
}

/** The greatest or least strength that a blank may have. */
function extreme(group, feature, greatest) {
  const sign = group.signs[feature.index], upper = sign > 0 === greatest;
  if (feature.kind !== "numeric") return sign * (upper ? feature.values.length - 1 : 1);
  return sign * (upper ? feature.max ?? Infinity : feature.min ?? -Infinity);
}

/** The codes from which precedents bind: their facts, weakened as far as their reasons go. */
const anchorsOf = (feature) => unpack(data.rule.anchors[feature.index] ?? feature.codes);

/** From a row to the strength from which it binds on a side: surely, or for some filling of its blanks. */
function binding(group, feature, side, surely) {
  const codes = anchorsOf(feature), blank = extreme(group, feature, (side === 1) === surely);
  return (row) => (codes[row] ? strength(group, feature, amountOf(feature, codes[row])) : blank);
}

/** Those of the rows that, as floors or as ceilings, reach a case with `strengthIn(feature)`. */
function reaching(group, rows, side, surely, strengthIn) {
  for (const feature of features) {
    if (!rows.length) break;
    const from = binding(group, feature, side, surely), target = strengthIn(feature);
    rows = rows.filter(side ? (row) => from(row) <= target : (row) => from(row) >= target);
  }
  return rows;
}

function precedentOpponents(row, surely) {
  const group = groupOf(factsOf(row)), tolerated = data.rule.tolerated && unpack(data.rule.tolerated);
  const exceeds = (one, other) => grades[one] > (tolerated ? tolerated[grades[other]] : grades[other]);
  return [0, 1].flatMap((side) => {
    const others = group.rows.filter((other) => (side ? exceeds(other, row) : exceeds(row, other)));
    return reaching(group, others, side, surely, (feature) => binding(group, feature, 1 - side, surely)(row));
  });
}

/** The tightest grade that precedents set on a side, and the rows that set it. */
function bound(facts, side, greatest, without) {
  const group = groupOf(facts), none = side ? 0 : topGrade;
  if (!group) return { grade: none, rows: [] };
  // Unlike a precedent's blank, which may lie beyond any case, this one gets some finite value.
  const finite = (amount) => Math.min(Math.max(amount, -Number.MAX_VALUE), Number.MAX_VALUE);
  const strengthIn = (feature) => {
    const amount = facts[feature.index];
    return amount === null ? finite(extreme(group, feature, greatest)) : strength(group, feature, amount);
  };
  const candidates = group.rows.filter((row) => grades[row] !== none && row !== without);
  const rows = reaching(group, candidates, side, true, strengthIn), tighter = side ? Math.max : Math.min;
  const grade = rows.reduce((found, row) => tighter(found, grades[row]), none);
  return { grade, rows: rows.filter((row) => grades[row] === grade) };
}

/** Whether a floor or a ceiling is contradicted by most of the other cases that it forces. */
function outvoted(group, row, side, without) {
  const way = side ? 1 : -1;
  let forced = group.rows.filter((other) => other !== row && other !== without);
  for (const feature of features) {
    const codes = codesOf(feature), blank = extreme(group, feature, !side), from = binding(group, feature, side, true)(row);
    forced = forced.filter((other) => way * (codes[other] ? strength(group, feature, amountOf(feature, codes[other])) : blank) >= way * from);
  }
  return 2 * forced.filter((other) => way * grades[other] >= way * grades[row]).length < forced.length;
}

/** What follows for these facts. Both bounds rise with the case, so two fillings of its blanks speak for all. */
function precedentVerdict(facts, without) {
  const floor = bound(facts, 1, false, without), ceiling = bound(facts, 0, true, without);
  const unsure = facts.includes(null) &&
    (bound(facts, 1, true, without).grade !== floor.grade || bound(facts, 0, false, without).grade !== ceiling.grade);
  const doubted = ({ rows }, side) => rows.length > 0 && rows.every((row) => outvoted(groupOf(facts), row, side, without));
  return { floor, ceiling, unsure, contested: floor.grade <= ceiling.grade && [ceiling, floor].some(doubted) };
}

/** The precedents that would set a tighter grade on a side but for the fewest features, each with those features. */
function nearMisses(facts, side, grade, without, most) {
  const group = groupOf(facts);
  if (!group || facts.includes(null)) return [];
  const rows = group.rows.filter((row) => row !== without && (side ? grades[row] > grade : grades[row] < grade));
  const tests = features.map((feature) => {
    const from = binding(group, feature, side, true), target = strength(group, feature, facts[feature.index]);
    return side ? (row) => from(row) > target : (row) => from(row) < target;
  });
  const nearest = [];
  for (const row of rows) {
    const apart = [], limit = nearest[most - 1]?.[1].length ?? Infinity;
    for (let at = 0; at < tests.length && apart.length < limit; at++) if (tests[at](row)) apart.push(features[at]);
    if (apart.length === limit) continue;
    nearest.push([row, apart]);
    nearest.sort((a, b) => a[1].length - b[1].length).splice(most);
  }
  return nearest;
}
