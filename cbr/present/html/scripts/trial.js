// Trying a case: a form of facts, and the precedents that force an outcome on them.

const PRECEDENTS = 10; // on a page
const NAMED = 3; // precedents, or differences, in a short list
const CONTROLS = 60; // absent factors that get a control each; more are chosen by name

const CONTESTED = " That is contested: each precedent for it is contradicted by most of the other cases that it forces.";

const verdictText = (verdict) => forcedText(verdict) + (verdict.contested ? CONTESTED : "");

function forcedText({ status, floor, ceiling }) {
  const [low, high] = [floor, ceiling].map(({ grade }) => outcomeText(grade));
  const sure = [floor.rows.length && `at least ${low}`, ceiling.rows.length && `at most ${high}`].filter(Boolean).join(" and ");
  if (status === "decided") return `Decided: precedents force ${low}.`;
  if (status === "conflict") return `In conflict: precedents force both ${topGrade > 1 ? sure : `${low} and ${high}`}.`;
  if (status === "unknown") return `Unknown: it depends on the blanks.${sure && ` Whatever they are, precedents force ${topGrade > 1 ? sure : floor.rows.length ? low : high}.`}`;
  return sure ? `Open: precedents force ${sure}, and leave the rest open.` : `Open: no precedent ${topGrade > 1 ? "rules out any grade" : "forces either outcome"}.`;
}

/** Whether facts meet a condition from rules.py: true, false, or null if that is not known. */
function meets([operator, ...parts], facts) {
  if (operator === "COMPARE" || operator === "BETWEEN") {
    const [index, first, second] = parts, amount = facts[index];
    if (amount === null) return null;
    if (operator === "BETWEEN") return first <= amount && amount <= second;
    return (first.includes("=") && amount === second) || (first[0] === "<" && amount < second) || (first[0] === ">" && amount > second);
  }
  const values = parts.map((part) => meets(part, facts)), [a, b] = values;
  if (operator === "UNKNOWN" || values.includes(null)) return null;
  return { TRUE: true, FALSE: false, NOT: !a, AND: !values.includes(false), OR: values.includes(true), IMPLIES: !a || b, IFF: a === b }[operator];
}

const mayBeBlank = (feature) => data.rule.kind === "precedent" && data.rule.within !== feature.index;

/** Why no case can have these facts, if none can. What cannot be read as a number is NaN. */
function whyImpossible(facts) {
  for (const feature of features) {
    const amount = facts[feature.index], { min, max, integer } = feature, name = labelOf(feature);
    if (amount === null ? !mayBeBlank(feature) : !(Math.abs(amount) <= 2 ** 53)) return `Give a number for ${name}.`;
    if (amount === null) continue;
    if (amount < min) return `${name} is at least ${min}.`;
    if (amount > max) return `${name} is at most ${max}.`;
    if (integer && amount % 1) return `${name} is a whole number.`;
  }
  const broken = data.constraints.find(({ condition }) => meets(condition, facts) === false);
  return broken && `No case has these facts: they break the constraint ${broken.text}.`;
}

function forcingList(key, { grade, rows }, way) {
  const what = `${topGrade > 1 ? `${way} ` : ""}${outcomeText(grade)}`;
  return rows.length > 0 && el("section", {},
    el("h2", {}, `${count(rows.length, "precedent")} force${rows.length === 1 ? "s" : ""} ${what}`),
    paged(key, worstFirst(rows).reverse(), PRECEDENTS, "Fewest conflicts first:", (page) => scrolling(caseTable(page))));
}

/** For a side that no precedent forces: those that come nearest, and what sets each apart. */
function missList(facts, { grade, rows }, side, without) {
  const misses = rows.length || data.rule.kind !== "precedent" ? [] : nearMisses(facts, side, grade, without, NAMED);
  const difference = (row) => (feature) => {
    const here = feature.kind === "numeric" ? facts[feature.index] : feature.values[facts[feature.index]];
    const reason = reasonNote(feature, row);
    return `${labelOf(feature)}: ${here} here, ${shownValue(feature, row)} there${reason ? ` (${reason})` : ""}`;
  };
  const item = ([row, apart]) => el("li", {}, caseLink(row), topGrade > 1 && ` (${outcomeText(grades[row])})`, " would, but for:",
    el("ul", {}, apart.slice(0, NAMED).map(difference(row)).map((text) => el("li", {}, text)),
      apart.length > NAMED && el("li", {}, `${grouped(apart.length - NAMED)} more`)));
  return misses.length > 0 && el("section", { id: `misses-${side}` },
    el("h2", {}, `No precedent ${topGrade > 1 ? `sets a ${side ? "lowest" : "highest"} grade` : `forces ${outcomeText(side)}`}`),
    el("ul", {}, misses.map(item)));
}

function stepList(steps) {
  const lines = steps.flatMap((sides, place) => sides.map((rows, value) => rows.length > 0 && el("li", {},
    el("b", {}, `${findings[place].name}: ${["no", "yes"][value]}`), ", by ", joined(rows.slice(0, NAMED).map(caseLink)),
    rows.length > NAMED && ` and ${grouped(rows.length - NAMED)} more`))).filter(Boolean);
  return lines.length > 0 && el("section", {}, el("h2", {}, "Findings that precedents force"), el("ul", {}, lines));
}

function drawTrial(facts, without) {
  const fault = whyImpossible(facts), verdict = !fault && verdictOn(facts, without);
  const scored = !fault && data.card?.answers && cardAnswer(facts, without);
  $("#trial-verdict").className = `verdict ${fault || (!scored && verdict.status === "conflict") ? "no" : ""}`;
  fill($("#trial-verdict"), fault || (scored ? `Suggested by the scorecard: ${estimateText(facts)}.` : verdictText(verdict)));
  const unchecked = data.constraints.filter(({ condition }) => meets(condition, facts) === null);
  fill($("#trial-grounds"), verdict && [
    unchecked.map(({ text }) => el("p", { class: "muted" }, `These facts were not checked against the constraint ${text}.`)),
    suggestionNote(facts, verdict, without >= 0),
    scored && [
      without >= 0 && el("p", { class: "muted" }, "That case is not cited, but the card was fitted with it among the rest."),
      cardGrounds(facts, scored), el("h2", {}, "What precedent forces, without the card"), el("p", {}, verdictText(verdict)),
    ],
    forcingList("floors", verdict.floor, "at least"), forcingList("ceilings", verdict.ceiling, "at most"), stepList(verdict.steps ?? []),
    missList(facts, verdict.floor, 1, without), missList(facts, verdict.ceiling, 0, without),
    !verdict.steps && !groupOf(facts) && el("p", {}, `No past case has this ${features[data.rule.within].name}, so none is compared.`),
  ]);
}

function factControl(feature, amount, change) {
  const attributes = { name: feature.name }, blank = mayBeBlank(feature);
  const read = ({ target }) => change(target.validity.badInput ? NaN : target.value === "" ? null : Number(target.value));
  const control = feature.kind === "numeric"
    ? el("input", { ...attributes, type: "number", step: "any", value: amount ?? "", placeholder: blank && "blank", input: read })
    : el("select", { ...attributes, change: read },
      feature.values.map((value, code) => code > 0 && option(code, value, amount)), blank && option("", "blank", amount ?? ""));
  return el("label", {}, el("span", {}, breakable(labelOf(feature))), control);
}

function showTrial(parameters) {
  if (data.noTrial) return;
  const from = rowOf(parameters.get("try")), first = features.map((feature) => (feature.kind === "numeric" ? feature.values[1] ?? 0 : 1));
  const start = from >= 0 ? factsOf(from) : allRows.length ? factsOf(0) : first;
  const facts = history.state?.facts ?? [...start];
  const update = () => {
    remember({ facts, without: $("#without").checked, floors: 0, ceilings: 0 });
    draw();
  };
  const draw = () => drawTrial(facts, $("#without").checked ? from : -1);
  const control = (feature) => {
    const mark = () => label.classList.toggle("differs", facts[feature.index] !== start[feature.index]);
    const label = factControl(feature, facts[feature.index], (amount) => { facts[feature.index] = amount; mark(); update(); });
    mark();
    return label;
  };
  const absent = factors.filter(({ index }) => facts[index] === 1), hidden = new Set(absent.length > CONTROLS ? absent : []);
  const add = ({ target }) => { facts[target.value] = 2; update(); showTrial(parameters); };
  fill($("#facts"), features.filter((feature) => !hidden.has(feature)).map(control),
    hidden.size > 0 && el("label", {}, el("span", {}, `${count(hidden.size, "other factor")}: absent`),
      el("select", { change: add }, option("", "Add one…"), absent.map((factor) => option(factor.index, labelOf(factor))))));
  fill($("#trial-start"), allRows.length > 0 && ["It starts from the facts of case ", caseLink(Math.max(from, 0)), from >= 0 && `, whose real decision was ${outcomeText(grades[from])}`, "."]);
  $("#without").parentNode.hidden = from < 0;
  $("#without").checked = history.state?.without ?? from >= 0;
  $("#without").onchange = update;
  $("#reset").onclick = () => { remember({ facts: null }); showTrial(parameters); };
  draw();
}
