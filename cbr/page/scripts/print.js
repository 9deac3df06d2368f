// The table of cases on paper. Columns that do not fit go on in a further table, under the same ids.

const LINE = 118; // characters across A4, at the size that print.css sets
const PRINTED = { cases: 2000, report: 50 }; // rows: some 40 pages of one table, or one page after the report

/** Columns in bands that each fit the page. A heading wraps between words, and a long cell anywhere. */
function bands(rows) {
  const width = (column) => {
    const lengths = rows.map((row) => String(cellValue(column, row)).length);
    return 2 + Math.min(36, Math.max(...column.name.split(" ").map((word) => word.length), ...lengths));
  };
  const found = [], free = LINE - width(idColumn);
  let left = 0;
  for (const column of tableColumns.filter((other) => other !== idColumn)) {
    const needed = width(column);
    if (needed > left) { found.push([idColumn]); left = free; }
    found.at(-1).push(column);
    left -= needed;
  }
  return found;
}

function drawPrinted() {
  const most = PRINTED[document.body.dataset.view];
  if (!most) return fill($("#printed"));
  const selected = selectedRows(selection), rows = selected.slice(0, most), parts = bands(rows);
  const cut = rows.length < selected.length ? ` Only the first ${grouped(rows.length)} are printed; the page saves them all as CSV.` : "";
  fill($("#printed"),
    most === PRINTED.report && el("h2", {}, "Cases"),
    el("p", {}, `${grouped(selected.length)} of ${count(allRows.length, "case")}. ${selectionText(selection)}${cut}`),
    parts.map((columns, at) => [parts.length > 1 && el("h3", {}, `Columns, part ${at + 1} of ${parts.length}`), caseTable(rows, columns)]));
}

addEventListener("beforeprint", drawPrinted);
addEventListener("afterprint", () => fill($("#printed")));
