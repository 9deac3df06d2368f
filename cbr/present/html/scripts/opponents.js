// A case's opponents, and what follows for new facts, in whichever model the report is about.

function twinOpponents(row) {
  const kinds = unpack(data.rule.kinds);
  return allRows.filter((other) => kinds[other] === kinds[row] && grades[other] !== grades[row]);
}

/** In a definition's own table, a row of the first side conflicts with those of the second that are nowhere lower. */
function tableOpponents(row) {
  const found = data.rule.tables.flatMap(({ rows, levels }) => [0, 1].flatMap((side) => {
    const at = unpack(rows[side]).indexOf(row), others = unpack(rows[1 - side]), way = side ? -1 : 1;
    if (at < 0) return [];
    const pairs = levels[side].map((own, column) => [unpack(own)[at], unpack(levels[1 - side][column])]);
    return Array.from(others.filter((_, place) => pairs.every(([own, theirs]) => way * own <= way * theirs[place])));
  }));
  return [...new Set(found)];
}

/** The rows in conflict with a row, worst first: surely, or else for some filling of the blanks. */
function opponentsOf(row, surely = true) {
  const finders = {
    precedent: precedentOpponents, hierarchy: hierarchyOpponents, twins: twinOpponents,
    tables: tableOpponents,
  };
  return worstFirst(finders[data.rule.kind](row, surely));
}

/** The floor and the ceiling that the cases set on these facts, leaving one row out, and the status that follows. */
function verdictOn(facts, without = -1) {
  const found = (data.rule.kind === "hierarchy" ? hierarchyVerdict : precedentVerdict)(facts, without);
  const gap = found.ceiling.grade - found.floor.grade;
  return { ...found, status: found.unsure ? "unknown" : gap < 0 ? "conflict" : gap ? "open" : "decided" };
}
