"""A browser tab, in Chromium or Firefox, that notes every error, dialog and request."""

import csv
from contextlib import contextmanager
from itertools import count

from playwright.sync_api import sync_playwright

# The first element that a selector finds, among those with some text if that is given.
_FIND = """([selector, text]) => [...document.querySelectorAll(selector)]
  .find((element) => text === null || element.textContent.trim() === text)"""
_AIM = f"""(wanted) => {{
  const element = ({_FIND})(wanted);
  element.scrollIntoView({{ block: "center", inline: "center" }});
  const {{ x, y, width, height }} = element.getClientRects()[0];
  return [x + width / 2, y + height / 2].map(Math.round);
}}"""
_FILL = """([selector, value]) => {
  const control = document.querySelector(selector);
  const chosen = control.options && [...control.options].find(({ text }) => text === value);
  control.value = control.options ? chosen.value : value;
  for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind, { bubbles: true }));
}"""


class Chromium:
    """A Playwright `page`, with the same methods as `Firefox`."""

    def __init__(self, page):
        self._page, self.events = page, []
        self.goto, self.evaluate = page.goto, page.evaluate
        self.set_viewport_size = page.set_viewport_size
        self.click_at, self.press = page.mouse.click, page.keyboard.press
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: self.events.append(happened))
        page.on("request", lambda sent: sent.is_navigation_request() or self.events.append(sent))

    def download(self, act):
        with self._page.expect_download() as download:
            act()
        return download.value.path()

    def pdf(self):
        return self._page.pdf(format="A4")


@contextmanager
def chromium(program, folder):
    """Start the `program`, and yield its tab. Playwright switches off its background networking."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, downloads_path=folder)
        yield Chromium(browser.new_page())


class Tab:
    """What a reader does in a `browser`, with pages that are kept in a `folder`."""

    def __init__(self, browser, folder):
        self.browser, self._folder, self._pages = browser, folder, count()
        self.evaluate, self.press, self.pdf = browser.evaluate, browser.press, browser.pdf

    def resize(self, width, height=800):
        self.browser.set_viewport_size({"width": width, "height": height})

    def show(self, html, view=""):
        """Open a report as its reader would, from a new file."""
        path = self._folder / f"{next(self._pages)}.html"
        path.write_text(html, "utf-8")
        self.browser.goto(path.as_uri() + view)
        self._html = html

    def share(self):
        """Open the present address in another copy of the page."""
        self.show(self._html, self.evaluate("() => location.hash"))

    def texts(self, selector):
        script = "(s) => [...document.querySelectorAll(s)].map((e) => e.innerText ?? e.textContent)"
        return self.evaluate(script, selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def click(self, selector, text=None):
        self.browser.click_at(*self.evaluate(_AIM, [selector, text]))

    def fill(self, selector, value):
        """Give an input a `value`, or choose the option with that text."""
        self.evaluate(_FILL, [selector, value])

    @contextmanager
    def moving(self):
        """Wait, on leaving, until the page has shown a new address."""
        self.evaluate("""() => { window.moved = new Promise((done, fail) => {
          addEventListener("hashchange", () => done(), { once: true });
          setTimeout(fail, 20000, "the address did not change");
        }); }""")
        yield
        self.evaluate("() => moved")

    def follow(self, selector, text=None):
        """Click a link, and return the heading of the view that it leads to."""
        with self.moving():
            self.click(selector, text)
        return self.text("main:not([hidden]) h1")

    def back(self, steps=1):
        with self.moving():
            self.evaluate("(steps) => history.go(-steps)", steps)

    def visit(self, view):
        """Go to a `view`, which is about the first case if it takes one."""
        with self.moving():
            self.evaluate("(view) => { location.hash = address({ [view]: idOf(0) }); }", view)

    def saved(self):
        """Save the table of cases, and return the rows of the file."""
        path = self.browser.download(lambda: self.click("#save"))
        with open(path, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    @contextmanager
    def on_paper(self):
        """Apply the page's rules for print to the screen, which Firefox cannot be told to do."""
        self.evaluate("""() => {
          dispatchEvent(new Event("beforeprint"));
          const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
          window.swapped = rules.flatMap(({ media }) => (media ? [[media, media.mediaText]] : []));
          for (const [media, text] of swapped) {
            if (text === "print") media.mediaText = "all";
            if (text.startsWith("screen")) media.mediaText = "not all";
          }
        }""")
        yield
        self.evaluate("""() => {
          for (const [media, text] of swapped) media.mediaText = text;
          dispatchEvent(new Event("afterprint"));
        }""")
