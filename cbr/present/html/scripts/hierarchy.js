// Precedent in a hierarchy. It mirrors cbr/definitions/hierarchy.py. Nodes come children first, and the outcome last.

const nodeColumn = (place) => findings[place] ?? outcomeColumn;

/** What a case records at a node: 1, 0, or -1 if nothing. */
const recorded = (place, row) => codesOf(nodeColumn(place))[row] - 1;

/** The rows in which each leaf of a node speaks for `value` no more strongly than in these facts. */
function noStronger(node, value, rows, facts) {
  for (const [index, sign] of node.leaves) {
    const feature = features[index], codes = codesOf(feature), way = value ? sign : -sign;
    rows = rows.filter((row) => way * amountOf(feature, codes[row]) <= way * facts[index]);
  }
  return rows;
}

/** Those of the rows that lack this row's value at a node, though it is surely no better placed for it. */
function clashesAt(place, row, rows) {
  const node = data.rule.nodes[place], value = 1 - recorded(place, row);
  if (value > 1) return [];
  const outdone = (other) => node.findings.every(([below, sign]) => {
    const helping = Number(sign === value);
    return recorded(below, other) === 1 - helping || recorded(below, row) === helping;
  });
  const others = rows.filter((other) => recorded(place, other) === value);
  return noStronger(node, value, others, factsOf(row)).filter(outdone);
}

function hierarchyOpponents(row) {
  return [...new Set(data.rule.nodes.flatMap((_, place) => clashesAt(place, row, allRows)))];
}

/** What follows for these facts, with the rows that force each value at each node. */
function hierarchyVerdict(facts, without) {
  const steps = [];
  data.rule.nodes.forEach((node, place) => steps.push([0, 1].map((value) => {
    const settled = (row) => node.findings.every(([below, sign]) => {
      const helping = Number(sign === value);
      return recorded(below, row) !== helping || steps[below][helping].length;
    });
    const rows = allRows.filter((row) => row !== without && recorded(place, row) === value);
    return noStronger(node, value, rows, facts).filter(settled);
  })));
  const [against, inFavour] = steps.pop();
  return {
    floor: { grade: inFavour.length ? 1 : 0, rows: inFavour },
    ceiling: { grade: against.length ? 0 : 1, rows: against },
    unsure: false,
    steps,
  };
}
