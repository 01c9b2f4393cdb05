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

ROOT = Path(subprocess.check_output([TOP / "selftests/vm/root", "fleet"], text=True).strip())
RULES = TOP / "contrib/prometheus/schedmon.rules.yml"
DASHBOARD = TOP / "contrib/prometheus/schedmon.dashboard.json"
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
    mkdir "$OUT/host"
    cp -p * "$OUT/host"
    {node} {name} "$OUT/services"
"""

scratch = tempfile.TemporaryDirectory(prefix="schedmon-fleet.")


@cache
def run_guest(name):
    kernel, option, waits = GUESTS[name]
    stalls = "; ".join(f"stall victim hog {length} {count} 100us" for length, count in waits)
    out = Path(scratch.name, name)
    out.mkdir()
    tool(TOP / "selftests/vm/run", "--icount", f"--kernel={kernel}", f"--out={out}",
         "sh", "-c", GUEST_SCRIPT.format(option=option, stalls=stalls, name=name,
                                         node=TOP / "selftests/tools/lib/fleet-node"))
    return out


def metrics(name, part="host"):
    """The folder with a guest's before.prom and after.prom."""
    return run_guest(name) / part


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


def samples(address, expression):
    url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
    with LOCAL.open(url, timeout=30) as reply:
        return json.load(reply)["data"]["result"]


def query(address, expression):
    """The values by machine, which is None for the whole fleet."""
    return {sample["metric"].get("instance"): float(sample["value"][1])
            for sample in samples(address, expression)}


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


def publish(part, moment):
    for name in GUESTS:
        shutil.copy(metrics(name, part) / f"{moment}.prom", "new")
        os.replace("new", f"{name}/schedmon.prom")


def in_bucket_of(seconds, planted_ns):
    low_ns = 1 << planted_ns.bit_length() - 1
    assert low_ns <= seconds * 1e9 <= 2 * low_ns, f"{seconds} s is far from {planted_ns} ns"


def test_promtool_finds_no_fault_in_the_metrics():
    for name in GUESTS:
        for part in ("host", "services"):
            text = (metrics(name, part) / "after.prom").read_text()
            equal(promtool("check", "metrics", stdin=text), "")


def test_the_file_is_rewritten_readable_and_with_nothing_left_over():
    for name in GUESTS:
        equal({path.name: path.stat().st_mode & 0o044 for path in metrics(name).iterdir()},
              {"before.prom": 0o044, "after.prom": 0o044})


def test_the_rules_are_valid_and_fire_when_they_should():
    promtool("check", "rules", "--lint=all", "--lint-fatal", RULES)
    promtool("test", "rules", TOP / "selftests/data/schedmon.rules.test.yml")


def test_the_rules_use_only_metrics_that_exist():
    text = (metrics("busy", "services") / "after.prom").read_text()
    offered = set(re.findall(r"^\w+", text, re.MULTILINE))
    equal(set(re.findall(r"(?<!:)\bschedmon_\w+", RULES.read_text())) - offered, set())


def start_fleet(stack, part):
    """Returns Prometheus's address, once it has rates and the later readings are published."""
    targets = []
    for name in GUESTS:
        os.mkdir(name)
        address = serve(stack, "prometheus-node-exporter", "--collector.disable-defaults",
                        "--collector.textfile", f"--collector.textfile.directory={name}")
        targets.append({"targets": [address], "labels": {"instance": name}})
    publish(part, "before")
    Path("prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "500ms"},
        "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "node", "static_configs": targets}],
    }))
    server = serve(stack, "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data")
    await_machines(server, "instance_le:schedmon_wait_seconds_bucket:rate5m")
    publish(part, "after")
    return server


def dashboard_queries():
    dashboard = json.loads(DASHBOARD.read_text())
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            yield f'count by ({label}) ({series}) unless on ({label}) vector(1)'
    for panel in dashboard["panels"]:
        yield from (target["expr"] for target in panel["targets"])


def test_a_throttled_service_raises_an_alert_and_a_best_effort_job_does_not():
    with ExitStack() as stack:
        server = start_fleet(stack, "services")
        await_machines(server, "count_over_time((cgroup:schedmon_running:rate5m > 0)[1m:1s]) > 2")

        # The percentile of a whole machine has it the wrong way round.
        each = query(server, "instance:schedmon_wait_seconds:p99_5m")
        assert each["busy"] < 0.02 < each["stalled"], each
        # They are pending: the rules' own test sees them through to firing.
        alerts = [sample["metric"] for sample in samples(server, 'ALERTS{severity="warning"}')]
        equal([(alert["alertname"], alert["instance"], alert.get("pod_uid"),
                alert.get("container_id")) for alert in alerts],
              [("SchedmonThrottled", "busy", "3f2a9c1e-7b44-4d0a-9e51-c2d8a6f0b713",
                "5be1c09a" * 8)])

        for expression in dashboard_queries():
            expression = re.sub(r"\$(instance|cgroup)", ".*", expression)
            assert samples(server, expression.replace("$__rate_interval", "5m")), expression


def test_a_fleet_wide_p99_finds_the_planted_waits():
    with ExitStack() as stack:
        server = start_fleet(stack, "host")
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
