#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The metrics, rules and units, with Debian's promtool, node_exporter, Prometheus and systemd.

Two guests plant waits and write their metrics. The servers run here, on loopback.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.parse
import urllib.request
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from lib.harness import TOP, equal, main, run

ROOT = Path(subprocess.check_output([TOP / "selftests/tools/lib/fleet-root"], text=True).strip())
RULES = TOP / "contrib/prometheus/schedmon.rules.yml"
UNITS = sorted((TOP / "contrib/systemd").iterdir())
LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))

# Each planted wait comes with two short ones of the hog's. So of about 6,400 waits in all, the
# 64th longest is one of 750 us, which is the p99 of neither machine, nor the mean of the two.
GUESTS = {
    "busy": ("6.1", "--per-cpu", [("40us", 2000)]),
    "stalled": ("6.12", "", [("750us", 100), ("6ms", 10)]),
}
GUEST_SCRIPT = """
    set -e
    insmod "$SCHEDMON_KO"
    mkdir /tmp/metrics
    cd /tmp/metrics
    schedmon stat --prometheus {option} -o before.prom
    schedmon stat --prometheus {option} -o after.prom 1s &
    {stalls}
    sleep 1.5
    kill $!
    wait
    cp -p * "$OUT"
"""

scratch = tempfile.TemporaryDirectory(prefix="schedmon-fleet.")


@cache
def metrics(name):
    """The folder with a guest's before.prom and after.prom."""
    kernel, option, waits = GUESTS[name]
    stalls = "; ".join(f"stall victim hog {length} {count} 100us" for length, count in waits)
    out = Path(scratch.name, name)
    out.mkdir()
    tool(TOP / "selftests/vm/run", "--icount", f"--kernel={kernel}", f"--out={out}",
         "sh", "-c", GUEST_SCRIPT.format(option=option, stalls=stalls))
    return out


def tool(*command, stdin="", **variables):
    result = subprocess.run(command, input=stdin, text=True, env=os.environ | variables,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout


def promtool(*arguments, **options):
    return tool(ROOT / "usr/bin/promtool", *arguments, **options)


def serve(stack, program, *arguments):
    """Starts a server on a free port of loopback, until the stack is closed."""
    # The port stays bound, so that nothing else is given it before the server listens there.
    holder = stack.enter_context(socket.socket())
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    address = f"127.0.0.1:{holder.getsockname()[1]}"
    server = subprocess.Popen([ROOT / "usr/bin" / program, f"--web.listen-address={address}",
                               "--log.level=error", *arguments])
    stack.callback(server.wait)
    stack.callback(server.kill)
    return address


def query(address, expression):
    """The values by machine, which is None for the whole fleet."""
    url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
    with LOCAL.open(url, timeout=30) as reply:
        return {sample["metric"].get("instance"): float(sample["value"][1])
                for sample in json.load(reply)["data"]["result"]}


def await_machines(address, expression):
    """Waits until the expression has a value for every machine."""
    deadline = time.monotonic() + 120
    while True:
        try:
            if (found := query(address, expression)).keys() == GUESTS.keys():
                return
        except OSError as error:
            found = error
        assert time.monotonic() < deadline, f"{expression} gave {found}"
        time.sleep(0.2)


def publish(moment):
    for name in GUESTS:
        shutil.copy(metrics(name) / f"{moment}.prom", "new")
        os.replace("new", f"{name}/schedmon.prom")


def in_bucket_of(seconds, planted_ns):
    low_ns = 1 << planted_ns.bit_length() - 1
    assert low_ns <= seconds * 1e9 <= 2 * low_ns, f"{seconds} s is far from {planted_ns} ns"


def test_promtool_finds_no_fault_in_the_metrics():
    for name in GUESTS:
        equal(promtool("check", "metrics", stdin=(metrics(name) / "after.prom").read_text()), "")


def test_the_file_is_rewritten_readable_and_with_nothing_left_over():
    for name in GUESTS:
        equal({path.name: path.stat().st_mode & 0o044 for path in metrics(name).iterdir()},
              {"before.prom": 0o044, "after.prom": 0o044})


def test_the_rules_are_valid_and_fire_when_they_should():
    promtool("check", "rules", "--lint=all", "--lint-fatal", RULES)
    promtool("test", "rules", TOP / "selftests/data/schedmon.rules.test.yml")


def test_the_rules_use_only_metrics_that_exist():
    offered = set(re.findall(r"^\w+", (metrics("busy") / "after.prom").read_text(), re.MULTILINE))
    equal(set(re.findall(r"(?<!:)\bschedmon_\w+", RULES.read_text())) - offered, set())


def test_a_fleet_wide_p99_finds_the_planted_waits():
    with ExitStack() as stack:
        targets = []
        for name in GUESTS:
            os.mkdir(name)
            address = serve(stack, "prometheus-node-exporter", "--collector.disable-defaults",
                            "--collector.textfile", f"--collector.textfile.directory={name}")
            targets.append({"targets": [address], "labels": {"instance": name}})
        publish("before")
        Path("prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "500ms"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "node", "static_configs": targets}],
        }))
        server = serve(stack, "prometheus", "--config.file=prometheus.yml",
                       "--storage.tsdb.path=data")
        await_machines(server, "instance_le:schedmon_wait_seconds_bucket:rate5m")
        publish("after")
        await_machines(server, "instance:schedmon_wait_seconds:p99_5m > 0")
        # Then a whole round of the rules has seen both machines' waits.
        await_machines(server, "count_over_time((instance:schedmon_wait_seconds:p99_5m > 0)"
                               "[1m:1s]) > 2")

        each = query(server, "instance:schedmon_wait_seconds:p99_5m")
        fleet = query(server, "fleet:schedmon_wait_seconds:p99_5m")[None]
        print(f"# p99 in seconds: {each}, and {fleet} for the fleet")
        in_bucket_of(each["busy"], 40_000)
        in_bucket_of(each["stalled"], 6_000_000)
        in_bucket_of(fleet, 750_000)
        # A scrape that timed out on a busy machine hides these until the next one.
        for healthy in ("node_textfile_scrape_error == 0", "schedmon_enabled == 1",
                        "instance:schedmon_stalls:total == 0",
                        'node_textfile_mtime_seconds{file=~".*schedmon.*"}'):
            await_machines(server, healthy)


def systemd_analyze(*arguments):
    libraries = ROOT / "usr/lib/x86_64-linux-gnu"
    return tool(ROOT / "usr/bin/systemd-analyze", *arguments,
                LD_LIBRARY_PATH=f"{libraries}:{libraries}/systemd",
                SYSTEMD_UNIT_PATH=f"{ROOT}/lib/systemd/system")


def test_systemd_accepts_the_units_and_finds_them_confined():
    for unit in UNITS:
        Path(unit.name).write_text(unit.read_text().replace("/usr/bin/schedmon", "/bin/true"))
        equal(systemd_analyze("verify", "--man=no", f"./{unit.name}"), "")
        systemd_analyze("security", "--offline=yes", "--threshold=35", f"./{unit.name}")


def test_the_units_give_options_that_exist():
    for unit in UNITS:
        text = re.sub(r"^#.*", "", unit.read_text(), flags=re.MULTILINE)
        usage = run(re.search(r"^ExecStart=\S+ (\w+)", text, re.MULTILINE)[1], "--help").out
        equal([option for option in re.findall(r"--[a-z-]+", text) if option not in usage], [])


main(globals())
