// Which cases a search and filters select, and in which order.

const searched = data.columns.filter(({ role }) => role !== "audit" && role !== "trained");

/** The words of a search. Quotes keep several together. */
const termsOf = (text) => Array.from(text.normalize().matchAll(/"([^"]+)"|[^\s"]+/g), (match) => match[1] ?? match[0]);

// A letter that goes on a word. Scripts that put no spaces between words have none.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"].map((name) => `\\p{scx=${name}}`).join("");
const LETTER = `(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]`;

/** Whole words only, so that "male" is not in "female", nor 10 in 10.5. A * stands for any letters. */
function wordPattern(term) {
  const body = term.split(/\*+/).map((part) => part.replace(/[\\^$.+?()[\]{}|/]/g, "\\$&")).join("[\\p{L}\\p{M}\\p{N}]*");
  const start = `(?:(?=[${UNSPACED}])|(?<!${LETTER}|\\d\\.(?=\\d)))`, end = `(?:(?<=[${UNSPACED}])|(?!${LETTER}|(?<=\\d)\\.\\d))`;
  const pattern = new RegExp(start + body + end, "iu");
  return { test: (text) => pattern.test(String(text).normalize()) };
}

/** Flags on the rows that have a word in some cell, or that have the factor that it names. */
function rowsWith(term) {
  const pattern = wordPattern(term), number = Number(term), flags = new Uint8Array(allRows.length);
  for (const column of searched) {
    const named = column.kind === "factor" && (pattern.test(column.name) || pattern.test(column.description));
    const matches = isNumeric(column) ? (value) => value === number : (value) => value !== null && pattern.test(value);
    const hits = column.values.map((value, code) => matches(value) || (named && code === 2));
    if (!hits.includes(true)) continue;
    const codes = codesOf(column);
    for (let row = 0; row < flags.length; row++) if (hits[codes[row]]) flags[row] = 1;
  }
  return flags;
}

const RELATIONS = {
  "is": (value, wanted) => value === wanted,
  "is not": (value, wanted) => value !== wanted,
  "is at least": (value, wanted) => value !== null && value >= wanted,
  "is at most": (value, wanted) => value !== null && value <= wanted,
  "is blank": (value) => value === null,
};

/** A test of rows. Words compare by their place in their column, which for grades is the scale. */
function filterTest([name, relation, wanted]) {
  const column = columnNamed(name), holds = RELATIONS[relation], codes = codesOf(column);
  const place = column.values.indexOf(wanted), ordered = place > 0 || !relation.startsWith("is at");
  const passes = column.values.map((value, code) =>
    isNumeric(column) ? holds(value, Number(wanted)) : ordered && holds(code || null, place));
  return (row) => passes[codes[row]];
}

/** The rows that a selection shows. A case whose id is the very search comes first. */
function selectedRows({ search, filters, against, sort, falling }) {
  let rows = against >= 0 ? opponentsOf(against) : allRows;
  for (const filter of filters) rows = rows.filter(filterTest(filter));
  const typed = search.trim().normalize(), folded = typed.toLowerCase();
  const bare = folded.replace(/^case\s+/, ""); // as the report itself names a case
  const closeness = (row) => {
    const id = idOf(row).normalize(), lower = id.toLowerCase();
    return (id === typed) + 2 * (lower === folded) + (lower === bare) / 2;
  };
  const exact = !typed ? [] : rows.filter(closeness).sort((a, b) => closeness(b) - closeness(a));
  for (const flags of termsOf(search).map(rowsWith)) rows = rows.filter((row) => flags[row]);
  if (exact.length) rows = rows.filter((row) => !exact.includes(row));
  return exact.concat(sort ? sortedBy(sort, falling, rows) : rows);
}

/** The same in words, for a table that has left the screen. */
function selectionText({ search, filters, against, sort, falling }) {
  const parts = filters.map(filterText);
  if (against >= 0) parts.unshift(`in conflict with ${idOf(against)}`);
  if (search.trim()) parts.push(`search for “${search.trim()}”`);
  const order = sort ? ` Sorted by ${sort.name}, ${falling ? "highest" : "lowest"} first.` : "";
  return (parts.length ? `Filtered: ${parts.join("; ")}.` : "Not filtered.") + order;
}

const filterText = ([name, relation, wanted]) => `${name} ${relation}${relation === "is blank" ? "" : ` ${wanted}`}`;
