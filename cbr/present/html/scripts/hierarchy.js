// Precedent in a hierarchy. It mirrors cbr/definitions/hierarchy.py. Nodes come children first, and the outcome last.

const nodeColumn = (place) => findings[place] ?? outcomeColumn;

/** What a case records at a node, or the fixed nodes imply: 1, 0, or -1 if nothing. */
function recorded(place, row) {
  const { values } = data.rule.nodes[place];
  return (values ? unpack(values) : codesOf(nodeColumn(place)))[row] - 1;
}

/** A case's amount of a feature, and its finding below, as they bind at a node: its reason may drop them. */
const anchorAmount = (node, row, index, amount) => (node.dropped?.[row]?.[0].includes(index) ? 1 : amount);
const anchorFinding = (node, row, below) => (node.dropped?.[row]?.[1].includes(below) ? 0 : recorded(below, row));

/** The rows in which each leaf of a node speaks for `value` no more strongly than in these facts. */
function noStronger(node, value, rows, facts) {
  for (const [index, sign] of node.leaves) {
    const feature = features[index], codes = codesOf(feature), way = value ? sign : -sign;
    rows = rows.filter((row) => way * anchorAmount(node, row, index, amountOf(feature, codes[row])) <= way * facts[index]);
  }
  return rows;
}

/** Those of the rows that lack this row's value at a node, though it is surely no better placed for it. */
function clashesAt(place, row, rows) {
  const node = data.rule.nodes[place], value = 1 - recorded(place, row);
  if (value > 1 || node.rule) return [];
  const outdone = (other) => node.findings.every(([below, sign]) => {
    const helping = Number(sign === value);
    return anchorFinding(node, other, below) === 1 - helping || anchorFinding(node, row, below) === helping;
  });
  const others = rows.filter((other) => recorded(place, other) === value);
  const anchor = factsOf(row).map((amount, index) => anchorAmount(node, row, index, amount));
  return noStronger(node, value, others, anchor).filter(outdone);
}

function hierarchyOpponents(row) {
  return [...new Set(data.rule.nodes.flatMap((_, place) => clashesAt(place, row, allRows)))];
}

/** What follows for these facts, with the rows that force each value at each node. No node is fixed. */
function hierarchyVerdict(facts, without) {
  const steps = [];
  data.rule.nodes.forEach((node, place) => steps.push([0, 1].map((value) => {
    const settled = (row) => node.findings.every(([below, sign]) => {
      const helping = Number(sign === value);
      return anchorFinding(node, row, below) !== helping || steps[below][helping].length;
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
