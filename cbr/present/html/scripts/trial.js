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

/** Whether facts meet a condition from script_data.py: true, false, or null if that is not known. */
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
    paged(key, worstFirst(rows).reverse(), PRECEDENTS, "Fewest conflicts first:", (page) => [
      el("div", { class: "screen" }, scrolling(caseTable(page, precedentColumns))), el("div", { class: "paper", "data-rows": JSON.stringify(page) }),
    ]));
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

/** A hierarchy's findings and then its outcome, each with what bears on it and the precedent that settles it. */
function stepList(facts, { steps, floor, ceiling }, row) {
  const forced = [...steps, [ceiling.rows, floor.rows]];
  const said = (place, value) => (findings[place] ? ["no", "yes"][value] : outcomeText(value));
  const values = (place) => [1, 0].filter((value) => forced[place][value].length);
  const result = (place) => values(place).map((value) => said(place, value)).join(" and ") || "open";
  const bearing = (node, favouring) => [
    ...node.leaves.filter(([, sign]) => sign > 0 === favouring).map(([index]) => `${labelOf(features[index])} (${factText(features[index], facts[index])})`),
    ...node.findings.filter(([, sign]) => sign > 0 === favouring).map(([below]) => `${findings[below].name} (${result(below)})`),
  ].join(", ");
  const by = (place) => (value) => {
    const rows = forced[place][value];
    return [values(place).length > 1 && `${said(place, value)} `, "by ", caseLink(rows[0]), rows.length > 1 && ` and ${grouped(rows.length - 1)} more`];
  };
  const real = (place) => row !== undefined && ` It was really decided ${said(place, recorded(place, row))}.`;
  const line = (node, place) => el("li", {},
    el("b", {}, `${findings[place]?.name ?? "The outcome"}: ${result(place)}`), ", ",
    values(place).length ? joined(values(place).map(by(place)), "; ") : "since no precedent settles it", ".", real(place),
    el("ul", {}, [1, 0].map((side) => bearing(node, side > 0) && el("li", {},
      findings[place] ? ["Against it", "For it"][side] : `For ${outcomeText(side)}`, `: ${bearing(node, side > 0)}`))));
  return el("section", { class: "steps" }, el("h2", {}, "From the facts, through the findings, to the outcome"),
    el("ul", {}, data.rule.nodes.map(line)));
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
    verdict.steps && stepList(facts, verdict),
    forcingList("floors", verdict.floor, "at least"), forcingList("ceilings", verdict.ceiling, "at most"),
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
  return el("label", {}, el("span", {}, breakable(labelOf(feature)), el("small", {})), control, el("span", { class: "paper" }));
}

/** The facts that an address gives, which are those at the `start` with some changes. */
function readFacts(parameters, start) {
  const facts = [...start], values = parameters.getAll("value");
  parameters.getAll("fact").forEach((name, at) => {
    const feature = features.find((other) => other.name === name), value = values[at] ?? "";
    if (!feature) return;
    if (value === "") facts[feature.index] = null;
    else if (feature.kind === "numeric") facts[feature.index] = Number(value);
    else if (feature.values.includes(value)) facts[feature.index] = feature.values.indexOf(value);
  });
  return facts;
}

function showTrial(parameters) {
  if (data.noTrial) return;
  const from = rowOf(parameters.get("try")), first = features.map((feature) => (feature.kind === "numeric" ? feature.values[1] ?? 0 : 1));
  const start = from >= 0 ? factsOf(from) : allRows.length ? factsOf(0) : first, facts = readFacts(parameters, start);
  const changed = () => features.filter(({ index }) => facts[index] !== start[index]);
  // Other facts make a new case, for which the first one is a precedent like any other.
  const mayLeaveOut = () => from >= 0 && !changed().length, leftOut = () => mayLeaveOut() && $("#without").checked;
  const update = () => {
    const edits = changed().flatMap((feature) => [["fact", feature.name], ["value", facts[feature.index] === null ? "" : factText(feature, facts[feature.index])]]);
    remember({ floors: 0, ceilings: 0 }, address([["try", from >= 0 ? idOf(from) : ""], ...(leftOut() ? [["without", ""]] : edits)]));
    draw();
  };
  const draw = () => {
    $("#without").parentNode.hidden = !mayLeaveOut();
    fill($("#trial-start"), allRows.length > 0 && ["It starts from the facts of case ", caseLink(Math.max(from, 0)),
      from >= 0 && `, whose real decision was ${outcomeText(grades[from])}`, leftOut() ? ". That case is left out of the precedents." : ". That case counts as a precedent."]);
    drawTrial(facts, leftOut() ? from : -1);
  };
  const redraw = (selector) => {
    update();
    showTrial(new URLSearchParams(location.hash.slice(1)));
    $(selector)?.focus();
  };
  const control = (feature) => {
    const mark = () => {
      const differs = label.classList.toggle("differs", facts[feature.index] !== start[feature.index]);
      fill(label.querySelector("small"), differs && ` (was ${factText(feature, start[feature.index])})`);
      fill(label.querySelector(".paper"), factText(feature, facts[feature.index]));
    };
    const label = factControl(feature, facts[feature.index], (amount) => { facts[feature.index] = amount; mark(); update(); });
    mark();
    return label;
  };
  const absent = factors.filter(({ index }) => facts[index] === 1 && start[index] === 1), hidden = new Set(absent.length > CONTROLS ? absent : []);
  const add = ({ target }) => { facts[target.value] = 2; redraw("#more-facts"); };
  fill($("#facts"), features.filter((feature) => !hidden.has(feature)).map(control),
    hidden.size > 0 && el("label", {}, el("span", {}, `${count(hidden.size, "other factor")}: absent`),
      el("select", { id: "more-facts", change: add }, option("", "Add one…"), absent.map((factor) => option(factor.index, labelOf(factor))))));
  $("#without").checked = parameters.has("without");
  $("#without").onchange = update;
  $("#reset").onclick = () => { Object.assign(facts, start); redraw("#reset"); };
  draw();
}
