// Saving rows as CSV.

// Text that a spreadsheet would run as a formula, or turn into another number or a date.
const FORMULA = /^(?![-+]?\d+(\.\d+)?$)'*\s*[=+\-@\t\r]/;
const MANGLED = /^(\+\d+|-?0\d[\d.]*|-?\d+\.\d*0|\d{16,}|\d+e[-+]?\d+|\d\d?[-/]\d\d?)$/i;

function csvCell(value) {
  if (typeof value === "number" || value === "") return value;
  const guarded = FORMULA.test(value) || MANGLED.test(value) ? `'${value}` : value;
  return `"${guarded.replaceAll('"', '""')}"`;
}

function saveCsv(rows) {
  const line = (cells) => `${cells.map(csvCell).join(",")}\r\n`;
  const lines = rows.map((row) => line(tableColumns.map((column) => cellValue(column, row))));
  // Excel takes a file for UTF-8 only if it has a byte-order mark.
  const file = new Blob(["\ufeff", line(tableColumns.map(({ name }) => name)), lines.join("")], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  el("a", { href, download: `${data.stem}-cases.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
