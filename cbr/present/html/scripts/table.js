// A table of cases.

const SEPARATE = 12; // more factors than this are listed in one column: yes and no would fill the screen
const factors = features.filter(({ kind }) => kind === "factor");
const folded = factors.length > SEPARATE;

/** A column that lists the factors with one code. */
function factorList(name, code) {
  const text = (row) => factors.filter((factor) => codesOf(factor)[row] === code).map((factor) => factor.name).join(", ");
  return { name, role: "list", values: [], text };
}

const tableColumns = data.columns.filter((column) => !(folded && column.kind === "factor"));
if (folded) tableColumns.push(factorList("facts present", 2));
if (folded && data.blanks) tableColumns.push(factorList("facts unknown", 0));

// Beside the facts that are being tried, a trained model's answers would push the precedents' out of view.
const precedentColumns = tableColumns.filter(({ role }) => role !== "trained");

const cellValue = (column, row) => (column.text ? column.text(row) : valueAt(column, row) ?? "");

/** The rows in these columns. `heading` makes a column's head. */
function caseTable(rows, columns = tableColumns, heading = (column) => el("th", { class: classOf(column) }, column.name)) {
  const cell = (column, row) => column === idColumn
    ? el("th", { scope: "row" }, caseLink(row))
    : el("td", { class: classOf(column) }, String(cellValue(column, row)));
  return el("table", { class: "cases" },
    el("thead", {}, el("tr", {}, columns.map(heading))),
    el("tbody", {}, rows.map((row) => el("tr", {}, columns.map((column) => cell(column, row))))));
}

const classOf = (column) => (isNumeric(column) ? "number" : ["list", "detail"].includes(column.role) && "prose");
