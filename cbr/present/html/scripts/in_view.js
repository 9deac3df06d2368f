// Keeping things in view: the keyboard's focus, and every cell of a table that is not of cases.

/** How far to scroll so that a span lies between two edges, or else begins at the first. */
const shortfall = (start, end, first, last) => Math.min(start - first, Math.max(0, end - last));

let pointing = false; // scrolling under a pointer would spoil its click
addEventListener("pointerdown", () => { pointing = true; });
addEventListener("keydown", () => { pointing = false; });

// Browsers scroll to the focus, but not out from under what sticks, and Firefox not within a picture.
addEventListener("focusin", ({ target }) => {
  if (pointing || target.closest("header") || target.matches("h1, h2")) return;
  const { left, right, top, bottom } = target.getBoundingClientRect(), scroller = target.parentElement.closest(".scroll");
  if (scroller) {
    const frame = scroller.getBoundingClientRect(), stuck = target.closest(".cases tr")?.firstChild;
    const hidden = stuck && !stuck.contains(target) ? stuck.offsetWidth : 0;
    scroller.scrollLeft += shortfall(left, right, frame.left + hidden, frame.right);
  }
  const covered = $("header").offsetHeight + ($("#trial-verdict")?.offsetHeight ?? 0);
  scrollBy(0, shortfall(top, bottom, covered + 16, innerHeight - 8));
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
