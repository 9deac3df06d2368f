// Which view the address names. Each step in the history keeps its own place on the page.

const VIEWS = { case: showCase, cases: showCases, try: showTrial };

function route() {
  const parameters = new URLSearchParams(location.hash.slice(1)), [first] = parameters.keys();
  const view = Object.hasOwn(VIEWS, first) ? first : "report";
  document.body.dataset.view = view;
  for (const element of document.querySelectorAll("main")) element.hidden = element.id !== `view-${view}`;
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.dataset.to === view ? "page" : null;
    if (link.ariaCurrent && view !== "report") link.href = location.hash;
  }
  VIEWS[view]?.(parameters);
  const section = view === "report" && document.getElementById(first);
  if (history.state?.top !== undefined) scrollTo(0, history.state.top);
  else if (section) section.scrollIntoView();
  else scrollTo(0, 0);
}

history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  if (link) remember({ top: link.getAttribute("href") === location.hash ? undefined : scrollY });
});
addEventListener("hashchange", () => {
  route();
  // The link that was followed may be gone, so the keyboard goes on from the top of the new view.
  if (document.activeElement === document.body || !document.activeElement.getClientRects().length) {
    const heading = document.getElementById(location.hash.slice(1))?.querySelector("h2") ?? $("main:not([hidden]) h1");
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
  }
});
$("#theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = style.colorScheme = dark ? "light" : "dark";
};
$("#print").onclick = () => print();
route();
