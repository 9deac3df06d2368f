// The table of cases on paper. Columns that do not fit go on in a further table, under the same ids.

const LINE = 690, WIDEST = 220, PADDING = 12; // pixels: across A4, for one column, and around a cell
const PRINTED = { cases: 2000, report: 40 }; // rows: some 40 pages of one table, or one page after the report

/** Each column's width, at the size that print.css sets. A heading wraps between words, and a long cell anywhere. */
function widthsOf(rows) {
  const pen = el("canvas", {}).getContext("2d");
  const widest = (texts, weight) => {
    pen.font = `${weight} 10px system-ui, sans-serif`;
    return Math.max(0, ...Array.from(new Set(texts), (text) => pen.measureText(text).width));
  };
  return new Map(tableColumns.map((column) => {
    const needed = Math.max(widest(column.name.split(" "), "bold"), widest(rows.map((row) => cellValue(column, row)), "normal"));
    return [column, Math.min(WIDEST, Math.ceil(needed) + PADDING)];
  }));
}

/** The columns in bands that each fit the page. */
function bands(columns, widths) {
  const found = [];
  let left = 0;
  for (const column of columns.filter((other) => other !== idColumn)) {
    if (widths.get(column) > left) {
      found.push([idColumn]);
      left = LINE - widths.get(idColumn);
    }
    found.at(-1).push(column);
    left -= widths.get(column);
  }
  return found;
}

/** The caption is in the head, which repeats on every page. Long cells share the room that is left. */
function printedTable(rows, columns, widths, caption) {
  const table = caseTable(rows, columns), width = (column) => widths.get(column) < WIDEST && `width: ${widths.get(column)}px`;
  table.tHead.prepend(el("tr", {}, el("td", { colspan: columns.length, class: "caption" }, caption)));
  table.prepend(el("colgroup", {}, columns.map((column) => el("col", { style: width(column) }))));
  return table;
}

/** The rows in as many tables as their columns need. */
function printedTables(rows, caption, shown = tableColumns) {
  const widths = widthsOf(rows), parts = bands(shown, widths);
  const part = (at) => (parts.length > 1 ? ` Columns: part ${at + 1} of ${parts.length}.` : "");
  return parts.map((columns, at) => printedTable(rows, columns, widths, caption + part(at)));
}

function drawPrinted() {
  for (const place of document.querySelectorAll("[data-rows]")) fill(place, printedTables(JSON.parse(place.dataset.rows), "", precedentColumns));
  const most = PRINTED[document.body.dataset.view];
  if (!most) return fill($("#printed"));
  const selected = selectedRows(selection), rows = selected.slice(0, most);
  const cut = rows.length < selected.length ? ` Only the first ${grouped(rows.length)} are printed; the page saves them all as CSV.` : "";
  const caption = `${grouped(selected.length)} of ${count(allRows.length, "case")}. ${selectionText(selection)}${cut}`;
  fill($("#printed"), most === PRINTED.report && el("h2", {}, "Cases"), printedTables(rows, caption));
}

addEventListener("beforeprint", drawPrinted);
addEventListener("afterprint", () => fill($("#printed")));
