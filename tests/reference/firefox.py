"""Firefox, driven by WebDriver BiDi, with the few methods of a Playwright page that `Tab` needs.

Playwright itself drives only its own patched build of Firefox.
"""

import base64
import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

_KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008"}
# Under remote control Firefox switches off updates, telemetry and the like. These are the rest.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "dom.navigation.navigationRateLimit.count": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.useOverlayScrollbars": 1,  # as on a phone, and on paper, they take no room
    "browser.download.alwaysOpenPanel": False,
    "browser.sessionhistory.max_total_viewers": 0,
}
_FAULTS = "log.entryAdded", "browsingContext.userPromptOpened", "network.beforeRequestSent"
_SAVED = "browsingContext.downloadEnd"


class Firefox:
    """One tab. Its `events` are the errors, dialogs and requests that the page has caused."""

    def __init__(self, socket, downloads):
        self._socket, self._ids, self.events, self._saved = socket, count(), [], []
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send("session.subscribe", events=[*_FAULTS, _SAVED], contexts=[self._context])
        allowed = {"type": "allowed", "destinationFolder": str(downloads)}
        self._send("browser.setDownloadBehavior", downloadBehavior=allowed)

    def _receive(self):
        message = json.loads(self._socket.recv(timeout=60))
        method, said = message.get("method"), message.get("params", {})
        if method == _SAVED:
            self._saved.append(said["filepath"])
        elif method and not said.get("request", {}).get("url", "").startswith(("file:", "data:")):
            self.events.append(message)
        return message

    def _send(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := self._receive()).get("id") != id:
            pass
        assert message["type"] == "success", message
        return message["result"]

    def _in_tab(self, method, **params):
        return self._send(method, context=self._context, **params)

    def _act(self, kind, actions):
        self._in_tab(
            "input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def goto(self, url):
        self._in_tab("browsingContext.navigate", url=url, wait="complete")

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        target = {"context": self._context}
        found = self._send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert found["type"] == "success", found["exceptionDetails"]["text"]
        return json.loads(found["result"]["value"])

    def set_viewport_size(self, size):
        self._in_tab("browsingContext.setViewport", viewport=size)

    def click_at(self, x, y):
        presses = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def press(self, keys):
        held = [_KEYS[key] for key in keys.split("+")]
        ways = ("keyDown", held), ("keyUp", held[::-1])
        self._act("key", [{"type": way, "value": key} for way, own in ways for key in own])

    def download(self, act):
        act()
        while not self._saved:
            self._receive()
        return self._saved.pop()

    def pdf(self):
        page = {"width": 21, "height": 29.7}
        return base64.b64decode(self._in_tab("browsingContext.print", page=page)["data"])


@contextmanager
def firefox(program, folder):
    """Start the `program` with a new profile in a `folder`, and yield its tab."""
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in _PREFERENCES.items())
    Path(folder, "user.js").write_text("".join(lines))
    log = Path(folder, "log.txt")
    command = [program, "--headless", "--no-remote", "--profile", folder]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--remote-debugging-port=0"], stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 60
        while not (address := re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        options = {"proxy": None, "max_size": None, "ping_interval": None}
        with connect(f"{address[0]}/session", **options) as socket:
            yield Firefox(socket, folder)
    finally:
        process.terminate()
        process.wait()
