# SPDX-License-Identifier: GPL-2.0-only
"""One headless browser for a whole test program, since starting it is slow."""

import atexit
import functools
import json
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

from lib.firefox import start_firefox

# Otherwise it is Chromium.
IN_FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-dev-shm-usage",
         "--disable-smooth-scrolling", "--window-size=1400,1800"]
# Only for a page that hangs: a slow machine must not reach it.
PATIENCE_S = 300

# Selenium would ask a proxy for its own driver, which is on loopback.
os.environ["no_proxy"] = "*"


def find(program):
    path = shutil.which(program)
    assert path, f"{program} is not in PATH"
    return path


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = find("chromium")
    # Chromium's sandbox does not work for root.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(find("chromedriver")), options=options)


@functools.cache
def browser():
    driver = start_firefox(find("firefox-esr")) if IN_FIREFOX else start_chromium()
    atexit.register(driver.quit)
    driver.set_script_timeout(PATIENCE_S)
    return driver


def requests():
    """The addresses that pages have asked for since the last call. Firefox does not tell."""
    if IN_FIREFOX:
        return []
    events = (json.loads(entry["message"])["message"] for entry in browser().get_log("performance"))
    return [event["params"]["request"]["url"] for event in events
            if event["method"] == "Network.requestWillBeSent"]


def console():
    """What pages have logged since the last call: errors and refusals too."""
    if IN_FIREFOX:
        return browser().command_executor.take_errors()
    return [entry["message"] for entry in browser().get_log("browser")]


def settle():
    """Waits until what has been asked for is drawn."""
    browser().execute_async_script(
        "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def await_page():
    WebDriverWait(browser(), PATIENCE_S, 0.05).until(lambda driver: driver.execute_script(
        "return !document.querySelector('main[inert]') || "
        "document.getElementById('failure').textContent"))
    settle()


def load(path, fragment=""):
    driver = browser()
    driver.get("about:blank")
    requests()
    console()
    driver.get(Path(path).resolve().as_uri() + fragment)
    await_page()
    return driver
