# SPDX-License-Identifier: GPL-2.0-only
"""Selenium for Debian's Firefox, which comes with no geckodriver.

Firefox takes WebDriver's commands itself, over its Marionette socket, under other names.
"""

import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import WebDriverException

COMMANDS = {
    "get": "Navigate", "goBack": "Back", "goForward": "Forward", "refresh": "Refresh",
    "getTitle": "GetTitle", "setTimeouts": "SetTimeouts", "actions": "PerformActions",
    "w3cExecuteScript": "ExecuteScript", "w3cExecuteScriptAsync": "ExecuteAsyncScript",
    "findElement": "FindElement", "findChildElement": "FindElement", "clearElement": "ElementClear",
    "clickElement": "ElementClick", "sendKeysToElement": "ElementSendKeys",
    "getElementText": "GetElementText", "getElementRect": "GetElementRect",
    "getElementProperty": "GetElementProperty", "getElementTagName": "GetElementTagName",
    "getElementValueOfCssProperty": "GetElementCSSValue", "screenshot": "TakeScreenshot",
}
PREFERENCES = {
    "marionette.port": 0, "general.smoothScroll": False, "network.dns.disabled": True,
    "network.proxy.type": 0, "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
ERRORS = """
    const errors = Services.console.getMessageArray().filter(message =>
        message.sourceName?.startsWith("file:")).map(message => message.message);
    Services.console.reset();
    return errors;
"""


class Marionette:
    def __init__(self, program):
        self.profile = tempfile.TemporaryDirectory(prefix="schedmon-firefox.")
        folder = Path(self.profile.name)
        (folder / "user.js").write_text("".join(
            f"user_pref({json.dumps(key)}, {json.dumps(value)});\n"
            for key, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--remote-allow-system-access", "--no-remote",
             "--profile", folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={"HOME": folder, "MOZ_HEADLESS_WIDTH": "1400", "MOZ_HEADLESS_HEIGHT": "1800"})
        port = folder / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, "Firefox does not start"
            time.sleep(0.1)
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text()))).makefile("rwb")
        self.receive()

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command, parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise WebDriverException(f"{command}: {error['message']}")
        return result if result and "value" in result else {"value": result}

    def execute(self, command, parameters):
        """As Selenium calls it."""
        parameters.pop("sessionId", None)
        if command == "newSession":
            session = self.call("WebDriver:NewSession", {})
            self.call("WebDriver:SetWindowRect", {"width": 1400, "height": 1800})
            return session
        if command == "quit":
            return None
        if command == "findChildElement":
            parameters["element"] = parameters.pop("id")
        return self.call(f"WebDriver:{COMMANDS[command]}", parameters)

    def take_errors(self):
        self.call("Marionette:SetContext", {"value": "chrome"})
        errors = self.call("WebDriver:ExecuteScript", {"script": ERRORS, "args": []})["value"]
        self.call("Marionette:SetContext", {"value": "content"})
        return errors

    def close(self):
        self.process.terminate()
        self.process.wait()
        self.profile.cleanup()


def start_firefox(program):
    return webdriver.Remote(Marionette(program), options=webdriver.FirefoxOptions())
