// Which cases a search and filters select, and in which order.

const searched = data.columns.filter(({ role }) => role !== "audit" && role !== "trained");

const TERM = /^(?:"([^"]+)"|[^\s"]+)/; // quotes keep several words together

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

const numberIn = (term) => Number(/^-?\d{1,3}(,\d{3})+(\.\d+)?$/.test(term) ? term.replaceAll(",", "") : term);

/** For each code of a column, whether its value has a term. In a number, a * stands for any digits. */
function valuesWith(column, term) {
  if (!isNumeric(column)) {
    const pattern = wordPattern(term);
    return column.values.map((value) => value !== null && pattern.test(value));
  }
  const number = numberIn(term), digits = /^[-\d.]*(\*[\d.]*)+$/.test(term) && new RegExp(`^${term.replaceAll(".", "\\.").replace(/\*+/g, ".*")}$`);
  return column.values.map((value) => (digits ? value !== null && digits.test(value) : value === number));
}

/** A column's name at the start of a text and then a value of it, as in "citizen no" or "age=45". */
function namedClause(text) {
  for (const column of [...data.columns].sort((a, b) => b.name.length - a.name.length)) {
    const name = column.name.normalize(), after = text.slice(name.length), gap = /^(\s*[:=]\s*|\s+)/.exec(after);
    const match = gap && text.slice(0, name.length).toLowerCase() === name.toLowerCase() && TERM.exec(after.slice(gap[0].length));
    if (!match) continue;
    const term = match[1] ?? match[0], hits = valuesWith(column, term);
    if (hits.includes(true) || (isNumeric(column) && !Number.isNaN(numberIn(term)))) {
      return { length: name.length + gap[0].length + match[0].length, hits: [[column, hits]], reading: `“${term}” in the column ${column.name}` };
    }
  }
}

/** "no" or "not" at the start of a text, and then a factor's name. */
function negatedClause(text) {
  const match = /^not?\s+(?:"([^"]+)"|(\S+))/i.exec(text), name = (match?.[1] ?? match?.[2])?.toLowerCase();
  const factor = factors.find((other) => other.name.toLowerCase() === name);
  return factor && { length: match[0].length, hits: [[factor, [false, true, false]]], reading: `“no” in the column ${factor.name}` };
}

/** A term in any cell, or as the name of a factor that the case has. */
function plainClause(text) {
  const match = TERM.exec(text), term = match[1] ?? match[0], pattern = wordPattern(term);
  const hits = searched.map((column) => {
    const named = column.kind === "factor" && (pattern.test(column.name) || pattern.test(column.description));
    return [column, valuesWith(column, term).map((hit, code) => hit || (named && code === 2))];
  });
  return { length: match[0].length, hits };
}

/** The parts of a search, all of which a case must meet. Each has the codes that it wants in some columns. */
function clausesOf(search) {
  const clauses = [];
  for (let text = search.normalize().trim(); text; text = text.trimStart()) {
    const clause = TERM.test(text) && (namedClause(text) || negatedClause(text) || plainClause(text));
    if (clause) clauses.push(clause);
    text = text.slice(clause ? clause.length : 1);
  }
  return clauses;
}

/** Flags on the rows that meet a clause. */
function rowsWith({ hits }) {
  const flags = new Uint8Array(allRows.length);
  for (const [column, wanted] of hits.filter(([, own]) => own.includes(true))) {
    const codes = codesOf(column);
    for (let row = 0; row < flags.length; row++) if (wanted[codes[row]]) flags[row] = 1;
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
function selectedRows({ search, filters, against, sort, falling }, clauses = clausesOf(search)) {
  let rows = against >= 0 ? opponentsOf(against) : allRows;
  for (const filter of filters) rows = rows.filter(filterTest(filter));
  const typed = search.trim().normalize(), folded = typed.toLowerCase();
  const bare = folded.replace(/^case\s+/, ""); // as the report itself names a case
  const closeness = (row) => {
    const id = idOf(row).normalize(), lower = id.toLowerCase();
    return (id === typed) + 2 * (lower === folded) + (lower === bare) / 2;
  };
  const exact = !typed ? [] : rows.filter(closeness).sort((a, b) => closeness(b) - closeness(a));
  for (const flags of clauses.map(rowsWith)) rows = rows.filter((row) => flags[row]);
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
