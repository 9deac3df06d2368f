// Keeping things in view: the keyboard's focus, and every cell of a table that is not of cases.

// Browsers scroll to the focus, but not out from under what sticks.
addEventListener("focusin", ({ target }) => {
  if (!target.matches(":focus-visible") || target.closest("header") || target.matches("h1, h2")) return;
  const covered = $("header").offsetHeight + ($("#trial-verdict")?.offsetHeight ?? 0);
  document.documentElement.style.scrollPaddingTop = `${covered + 16}px`;
  const first = target.closest(".cases tr")?.firstChild;
  if (first) target.closest(".scroll").style.scrollPaddingLeft = first.contains(target) ? 0 : `${first.offsetWidth}px`;
  (target.querySelector(":scope > g") ?? target).scrollIntoView({ block: "nearest", inline: "nearest" });
});

const PAPER = 790, CARD = 350; // the pixels of a screen's type that fit across a sheet, and a card on it

/** Mark the tables whose words do not fit side by side, on this screen or on paper. The styles do the rest. */
function fitTables() {
  if (matchMedia("print").matches) return;
  const tables = [...document.querySelectorAll("main:not([hidden]) .scroll > table:not(.cases)")];
  for (const table of tables) {
    table.classList.remove("stacked");
    table.style.width = "min-content";
  }
  const sizes = tables.map((table) => [table.offsetWidth, table.parentNode.clientWidth]);
  tables.forEach((table, at) => {
    const [needed, room] = sizes[at], header = table.tHead?.rows[0].cells;
    table.style.width = "";
    table.classList.toggle("stacked", needed > room);
    table.classList.toggle("tight", needed > PAPER);
    table.classList.toggle("broad", needed > CARD);
    if (needed <= room || !header) return;
    for (const cell of table.tBodies[0].querySelectorAll("td")) cell.dataset.name = header[cell.cellIndex].textContent;
  });
}

new MutationObserver(fitTables).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
addEventListener("resize", fitTables);
