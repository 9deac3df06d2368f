// The cases, as columns.py and script_data.py store them. A row is a case's number, from 0.

const data = JSON.parse(document.getElementById("data").textContent);

/** The numbers that `packed` in columns.py wrote. They are decoded when first needed. */
function unpack(stored) {
  if (stored.array) return stored.array;
  if (stored.places) {
    const places = unpack(stored.places), others = unpack(stored.others);
    const array = new (stored.fill < 256 ? others.constructor : Uint32Array)(stored.length);
    array.fill(stored.fill);
    places.forEach((place, at) => { array[place] = others[at]; });
    return (stored.array = array);
  }
  const text = atob(stored.bytes), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const kind = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[stored.width];
  return (stored.array = new kind(bytes.buffer));
}

const codesOf = (column) => unpack(column.codes);
const valueAt = (column, row) => column.values[codesOf(column)[row]];
const withRole = (...roles) => data.columns.filter((column) => roles.includes(column.role));
const columnNamed = (name) => data.columns.find((column) => column.name === name);
const isNumeric = (column) => column.kind === "numeric" || typeof column.values[1] === "number";
const labelOf = (column) => column.description || column.name;

const [idColumn] = withRole("id"), [outcomeColumn] = withRole("outcome");
const countColumn = data.rule ? withRole("audit")[0] : undefined; // unknown if the check was stopped
const features = withRole("feature"), findings = withRole("finding");
features.forEach((column, index) => Object.assign(column, data.features[index], { index }));

const allRows = Array.from(codesOf(idColumn).keys());
const grades = codesOf(outcomeColumn).map((code) => code - 1);
const topGrade = outcomeColumn.values.length - 2;
const idOf = (row) => valueAt(idColumn, row);

/** The row of the case with this id, or -1. */
const rowOf = (id) => codesOf(idColumn).indexOf(idColumn.values.indexOf(id));

/** What a feature's code counts as: a number is itself, and a blank is null. */
const amountOf = (feature, code) => (!code ? null : feature.kind === "numeric" ? feature.values[code] : code);

/** A case's facts: the amount of each feature. */
const factsOf = (row) => features.map((feature) => amountOf(feature, codesOf(feature)[row]));

/** The rows in the order of a column, and otherwise in their own. Plain numbers sort fastest. */
function sortedBy(column, falling, rows) {
  const codes = codesOf(column), size = allRows.length, last = column.values.length;
  const keys = new Float64Array(rows.length), sorted = new Array(rows.length);
  for (let at = 0; at < rows.length; at++) keys[at] = (falling ? last - codes[rows[at]] : codes[rows[at]]) * size + rows[at];
  keys.sort();
  for (let at = 0; at < rows.length; at++) sorted[at] = keys[at] % size;
  return sorted;
}

const worstFirst = (rows) => sortedBy(countColumn, true, rows);
