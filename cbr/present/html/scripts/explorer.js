// The view of all cases. Its selection lives in the address, so it can be linked to.

const PAGE = 25, LISTED = 200; // rows on a page; values in a menu
let selection = readSelection(new URLSearchParams());

function readSelection(parameters) {
  const [names, relations, values] = ["column", "test", "value"].map((key) => parameters.getAll(key));
  const filters = names.map((name, at) => [name, relations[at], values[at] ?? ""]);
  const sort = columnNamed(parameters.get("sort"));
  return {
    search: parameters.get("search") ?? "",
    filters: filters.filter(([name, relation]) => columnNamed(name) && Object.hasOwn(RELATIONS, relation)),
    against: parameters.has("against") && data.rule ? rowOf(parameters.get("against")) : -1,
    sort: sort ?? countColumn,
    falling: !sort || parameters.has("falling"),
  };
}

function selectionAddress({ search, filters, against, sort, falling }) {
  return address([
    ["cases", ""], search && ["search", search], against >= 0 && ["against", idOf(against)],
    ...filters.flatMap(([name, relation, value]) => [["column", name], ["test", relation], ["value", value]]),
    sort && ["sort", sort.name], sort && falling && ["falling", ""],
  ].filter(Boolean));
}

function select(changes) {
  Object.assign(selection, changes);
  remember({ rows: 0 }, selectionAddress(selection));
  drawSelection();
}

function sortButton(column) {
  const sorted = selection.sort === column, way = selection.falling ? "descending" : "ascending";
  const click = () => {
    const { scrollLeft } = $("#rows .scroll");
    select({ sort: column, falling: sorted && !selection.falling });
    $("#rows .scroll").scrollLeft = scrollLeft;
    $("#rows [aria-sort] button").focus({ preventScroll: true });
  };
  return el("th", { class: classOf(column), "aria-sort": sorted && way, title: column.description || false },
    column.codes ? el("button", { type: "button", class: column.role === "trained" && "trained", click }, column.name) : column.name);
}

function drawSelection() {
  const { filters, against, search } = selection, clauses = clausesOf(search), rows = selectedRows(selection, clauses);
  const readings = clauses.map(({ reading }) => reading).filter(Boolean);
  const chip = (text, changes) => el("button", { type: "button", class: "chip", title: "Remove this filter", click: () => { select(changes); $("#filter-column").focus(); } }, text, " ✕");
  fill($("#chips"),
    against >= 0 && chip(`in conflict with ${idOf(against)}`, { against: -1 }),
    filters.map((filter) => chip(filterText(filter), { filters: filters.filter((other) => other !== filter) })));
  fill($("#selected"),
    readings.length > 0 && el("p", { class: "muted", id: "reading" }, `Searching for ${readings.join(", and ")}.`),
    paged("rows", rows, PAGE, "Cases", (page) => scrolling(caseTable(page, tableColumns, sortButton))),
    !rows.length && search && el("p", { class: "muted" }, "Search matches whole words and numbers. End one with * to match its beginning."));
  $("#save").onclick = () => saveCsv(rows);
}

/** The relations and the values that suit the chosen column. */
function drawFilterForm() {
  const column = data.columns[$("#filter-column").value], numeric = isNumeric(column);
  const ordered = numeric || column.kind === "ordered" || (topGrade > 1 && (column === outcomeColumn || column === withRole("trained")[0]));
  const offered = (relation) => (relation === "is blank" ? codesOf(column).includes(0) : ordered || !relation.startsWith("is at"));
  fill($("#filter-test"), Object.keys(RELATIONS).filter(offered).map((relation) => option(relation, relation)));
  const attributes = { id: "filter-value", "aria-label": "Value", required: true };
  $("#filter-value").replaceWith(numeric || column.values.length > LISTED
    ? el("input", { ...attributes, type: numeric ? "number" : "text", step: "any" })
    : el("select", attributes, column.values.slice(1).map((value) => option(value, value))));
}

function showCases(parameters) {
  selection = readSelection(parameters);
  $("#search").value = selection.search;
  if (!$("#filter-column").length) {
    fill($("#filter-column"), data.columns.map((column, at) => option(at, column.name, 1)));
    drawFilterForm();
  }
  drawSelection();
}

$("#search").oninput = ({ target }) => select({ search: target.value });
$("#filter-column").onchange = drawFilterForm;
$("#filter-test").onchange = ({ target }) => { $("#filter-value").disabled = target.value === "is blank"; };
$("#filter").onsubmit = (event) => {
  event.preventDefault();
  const filter = [data.columns[$("#filter-column").value].name, $("#filter-test").value, $("#filter-value").value];
  select({ filters: [...selection.filters, filter] });
};
