#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""schedmon report, as a browser shows it. The interpreter is Debian's, which has its Selenium."""

import gzip
import re
from pathlib import Path

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from lib.browser import IN_FIREFOX, await_page, browser, console, load, requests, settle
from lib.harness import TOP, Skip, equal, fails, main, run, run_json
from lib.scenario import Scenario
from lib.sleepers import CLIENT, WRITER, commits

IDLE = (0, b"swapper")
HOG, VICTIM, WAKER = (101, b"</script>"), (102, b"<img src=x>"), (103, b"bad\xff\xfe\x1b<!--")
WAKER_TEXT = r"bad\xff\xfe\x1b<!--"
# Redis under a quota of 20 ms in each 100 ms, beside xz, recorded in a guest.
RECORDING = TOP / "selftests/data/quota.data"
MS = 1_000_000


def line(us, cpu, task, text):
    return b"%s-%d [%03d] d..2. %d.%06d: %s\n" % (task[1], task[0], cpu, 100 + us // 10**6,
                                                  us % 10**6, text)


def switch(us, cpu, old, state, new):
    return line(us, cpu, old, b"sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s "
                b"==> next_comm=%s next_pid=%d next_prio=120"
                % (old[1], old[0], state, new[1], new[0]))


def wake(us, cpu, waker, task, target):
    return line(us, cpu, waker, b"sched_waking: comm=%s pid=%d prio=120 target_cpu=%03d"
                % (task[1], task[0], target))


def story(rounds=100, period_us=20_000, stalls={60: 15_000, 20: 12_000}, lost=()):
    """In each round, WAKER runs on CPU 1 and, at 20 us, wakes VICTIM, which waits behind HOG on CPU
    0 for 10 us or for a stall, and runs for 30 us. CPU 1 loses the rounds that are lost."""
    yield switch(0, 0, IDLE, b"R", HOG)
    yield switch(0, 1, WAKER, b"S", IDLE)
    us = 0
    for number in range(rounds):
        wait_us = stalls.get(number, 10)
        if number not in lost:
            if number - 1 in lost:
                yield b"CPU:1 [LOST 40 EVENTS]\n"
            yield wake(us + 5, 1, IDLE, WAKER, 1)
            yield switch(us + 10, 1, IDLE, b"R", WAKER)
            yield wake(us + 20, 1, WAKER, VICTIM, 0)
            yield switch(us + 25, 1, WAKER, b"S", IDLE)
        yield switch(us + 20 + wait_us, 0, HOG, b"R", VICTIM)
        yield switch(us + 50 + wait_us, 0, VICTIM, b"S", HOG)
        us += max(period_us, wait_us + 90)
    yield switch(us, 0, HOG, b"S", IDLE)


def report(*options, trace=None, **changes):
    if not trace:
        trace = "trace"
        with open(trace, "wb") as file:
            file.writelines(story(**changes))
    result = run("report", "-o", "out.html", *options, trace, timeout=300)
    load("out.html")
    return result


def find(selector):
    return browser().find_element(By.CSS_SELECTOR, selector)


def script(source, *arguments):
    return browser().execute_script(source, *arguments)


def text(selector):
    return find(selector).text


def column(table, title):
    return script("""
        const table = document.querySelector(`#${arguments[0]} table`);
        const index = [...table.rows[0].cells].findIndex(th => th.textContent === arguments[1]);
        return [...table.tBodies[0].rows].map(row => row.cells[index].textContent);
    """, table, title)


def click(selector):
    find(selector).click()
    settle()


def press(*keys):
    ActionChains(browser()).send_keys(*keys).perform()
    settle()


def in_view():
    """In milliseconds, from the options that the page offers."""
    return [1000 * float(time) for time in re.findall(r"([\d.]+)s", text("#range"))]


def near(actual, expected, within):
    assert all(abs(a - b) <= within for a, b in zip(actual, expected, strict=True)), \
        f"got {actual}, expected {expected}"


def place(row, ms, down=12):
    """Where in the canvas a time is, in the row of a thread, of "CPU n" or of "path"."""
    return script("""
        const [who, ns, down] = arguments;
        const row = timeline.rows.find(row =>
            who === (row.path ? "path" : row.task?.tid ?? `CPU ${row.cpu?.cpu}`));
        return [timeline.surface.x(ns), timeline.top(row) + down].map(Math.floor);
    """, row, ms * MS, down)


def pointer(canvas, x, y):
    node = find(canvas)
    script("arguments[0].scrollIntoView({ block: 'center' })", node)
    return ActionChains(browser(), duration=0).move_to_element_with_offset(
        node, x - node.size["width"] // 2, y - node.size["height"] // 2)


def tip(row, ms, down=12):
    pointer("#plot", *place(row, ms, down)).perform()
    return text("#tip")


def painted(name, x, y, width=1, canvas="plot"):
    """Whether any of some pixels of the timeline has a colour of the style sheet."""
    return script("""
        const [name, x, y, width, canvas] = arguments;
        const wanted = getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
        const { data } = document.getElementById(canvas).getContext("2d")
            .getImageData(x, y, width, 1);
        const hex = Array.from(data, byte => byte.toString(16).padStart(2, "0")).join("");
        return hex.match(/.{8}/g).includes(`${wanted.slice(1)}ff`);
    """, name, x, y, width, canvas)


def drawn_totals():
    """By tid, the time that each thread's row shows as running, waiting and throttled."""
    return {tid: figures for tid, *figures in script("""
        return trace.tasks.map(task => {
            const sums = task.track.columns(0, trace.duration_ns, 1);
            const add = test => sums.filter((_, kind) => test(kind)).reduce((a, b) => a + b);
            return [task.tid, add(kind => KINDS[kind].status === "running"), add(isWait),
                    add(kind => KINDS[kind].cause === "throttled")];
        });
    """)}


def check_totals(*options):
    drawn, tasks = drawn_totals(), run_json("summary", *options)["tasks"]
    equal(sorted(drawn), sorted(task["tid"] for task in tasks))
    for task in tasks:
        expected = [task["run_ns"], task["wait_ns"], task["throttled_ns"] or 0]
        # Blocks of spans are summed in single precision.
        near(drawn[task["tid"]], expected, max(expected) / 1e6)


def check_quiet():
    equal([entry for entry in console() if "willReadFrequently" not in entry], [])
    equal([url for url in requests() if not url.startswith(Path("out.html").resolve().as_uri())],
          [])


def test_findings_come_first_and_agree_with_why():
    report("--tid", 102)
    equal(text("main > :first-child h1"), run_json("why", "--tid", 102, "trace")["verdict"])
    equal(column("incidents", "waited")[:2], ["15.0 ms", "12.0 ms"])
    equal(column("incidents", "at")[:2], ["+1.200 s", "+0.400 s"])
    equal(column("blame", "who ran instead"), ["</script> (101)"])
    equal(column("blame", "time"), ["28.0 ms"])
    check_quiet()


def test_names_stay_text():
    Path("<b>&amp;.txt").write_bytes(b"".join(story()))
    report(trace="<b>&amp;.txt")
    equal(sorted(column("threads", "thread")), ["</script>", "<img src=x>", WAKER_TEXT])
    equal(browser().title, "<b>&amp;.txt: schedmon report")
    click("#incidents tbody tr td")
    assert f"woken by {WAKER_TEXT} (103)" in tip(102, 1207)
    assert "</script> (101) ran" in tip("CPU 0", 1207)
    equal(script("return [document.images.length, document.scripts.length]"), [0, 4])
    Path("out.html").read_bytes().decode("utf-8")
    check_quiet()


def test_the_policy_refuses_requests_and_other_scripts():
    if IN_FIREFOX:
        raise Skip("in Firefox, the driver waits in vain for the three refusals")
    report()
    refused = browser().execute_async_script("""
        const refused = [], node = document.createElement("script");
        document.addEventListener("securitypolicyviolation", event => {
            if (refused.push(event.effectiveDirective) === 3)
                arguments[0](refused.sort());
        });
        node.textContent = "window.ran = true";
        document.body.append(node);
        new Image().src = "trace";
        fetch("trace").catch(() => {});
    """)
    equal(refused, ["connect-src", "img-src", "script-src-elem"])
    equal(script("return window.ran"), None)


def test_an_incident_jumps_to_its_wait():
    report()
    near(in_view(), [0, 2000], 0)
    click("#incidents tbody tr:nth-child(2) td")
    near(in_view(), [400.02 - 7.2, 412.02 + 7.2], 0.02)
    assert "<img src=x> (102) waited 12.0 ms" in text("#selection")
    assert painted("contended", *place(102, 411)) and not painted("contended", *place(102, 413))
    assert painted("contended", *place("CPU 0", 411, 40)), "its queue is not drawn"
    assert "1 waiting for a CPU" in tip("CPU 0", 411, 40)
    x, y = place(102, 400.02, 21)
    assert painted("text", x - 1, y, 3), "its wakeup is not drawn"
    press("p")
    assert "waited 15.0 ms" in text("#selection")
    check_quiet()


def test_keys_zoom_pan_and_select():
    report()
    for keys, expected in [("w", [500, 1500]), ("d", [700, 1700]), ("s", [0, 2000]),
                           ("++a", [650, 1150]), ("0", [0, 2000])]:
        press(keys)
        near(in_view(), expected, 0.1)
    press("n", ".")
    assert "<img src=x> (102) ran 30.0 µs on CPU 0" in text("#selection")
    press(Keys.ENTER)
    near(in_view(), [1215.002, 1215.068], 0.001)
    press(Keys.ARROW_DOWN, ".")
    assert "</script> (101) ran" in text("#selection")
    press("/", "103")
    equal(shown_tids(), [102, 101, 103])
    near(in_view(), [1215.002, 1215.068], 0.001)
    check_quiet()


def test_the_mouse_zooms_and_pans():
    report()
    (left, y), (right, _) = place("CPU 0", 500), place("CPU 0", 1000)
    pointer("#plot", left, 10).click_and_hold().move_by_offset(right - left, 0).release().perform()
    settle()
    near(in_view(), [500, 1000], 5)
    pointer("#plot", right, y).click_and_hold().move_by_offset(left - right, 0).release().perform()
    settle()
    near(in_view(), [625, 1125], 8)
    plot, (x, _) = find("#plot"), place("CPU 0", 725)
    origin = ScrollOrigin.from_element(plot, x - plot.size["width"] // 2, 0)
    ActionChains(browser()).key_down(Keys.CONTROL).scroll_from_origin(origin, 0, -200) \
        .key_up(Keys.CONTROL).perform()
    settle()
    near(in_view(), [675, 925], 8)
    click("#reset")
    near(in_view(), [0, 2000], 0)
    check_quiet()


def test_the_address_holds_the_view():
    report()
    load("out.html", f"#from={400 * MS}&to={410 * MS}&incident=2")
    near(in_view(), [400, 410], 0)
    assert "waited 12.0 ms" in text("#selection")
    load("out.html", "#from=x&to=Infinity&incident=99")
    near(in_view(), [0, 2000], 0)
    check_quiet()


def state():
    return in_view(), text("#selection"), find("#search").get_property("value"), shown_tids()


def shown_tids():
    return script("return timeline.rows.filter(row => row.task).map(row => row.task.tid)")


def go(move):
    """Waits for the address to hold the view, and then for the browser to come to another."""
    WebDriverWait(browser(), 60, 0.05).until(
        lambda _: script("return location.hash.slice(1) === address.text"))
    move()
    await_page()


def test_reload_back_and_forward_come_to_the_same_view():
    report()
    states = [state()]
    click("#incidents tbody tr td")
    states.append(state())
    click("#reset")
    states.append(state())
    press("/", "img")
    states.append(state())
    pointer("#plot", *place(102, 406)).click().perform()
    settle()
    assert "waited 12.0 ms" in text("#selection")
    states.append(state())
    go(browser().refresh)
    equal(state(), states[-1])
    for expected in reversed(states[:-1]):
        go(browser().back)
        equal(state(), expected)
    go(browser().forward)
    equal(state(), states[1])
    check_quiet()


def test_the_search_filters_rows_and_the_table():
    report()
    for words, tids in [("IMG", [102]), ("<*>", [102, 101]), ("</script> (101)", [101]),
                        ("b?d*", [103]), ("[(", [])]:
        find("#search").clear()
        find("#search").send_keys(words)
        equal((words, shown_tids(), column("threads", "tid")),
              (words, tids, [str(tid) for tid in tids]))
    equal(text("#matches"), 'No thread matches "[(".')
    assert "No thread matches" in text("#threads")


def test_a_threads_row_and_a_finding_go_to_a_wait():
    report()
    for selector in "#threads tbody tr td:nth-child(9)", ".finding button":
        press("0", "www")
        click(selector)
        near(in_view(), [1200.02 - 9, 1215.02 + 9], 0.05)
        assert "(102) waited 15.0 ms" in text("#selection")


def test_a_wait_names_who_had_the_cpu_and_its_exact_times():
    Path("two").write_bytes(b"".join([
        switch(0, 0, IDLE, b"R", HOG), wake(1234, 0, HOG, VICTIM, 0),
        switch(31_234, 0, HOG, b"S", WAKER), switch(41_235, 0, WAKER, b"S", VICTIM),
        switch(50_000, 0, VICTIM, b"S", IDLE)]))
    report(trace="two")
    assert "from +0.001234 s to +0.041235 s" in tip(102, 20)
    assert f"</script> (101) 30.0 ms, {WAKER_TEXT} (103) 10.0 ms" in text("#tip")


def test_zooming_keeps_to_the_selection_and_the_wheel_scrolls_the_page():
    report()
    pointer("#plot", *place(102, 406)).click().perform()
    press("wwww")
    near(in_view(), [406.02 - 62.5, 406.02 + 62.5], 0.2)
    Path("many").write_bytes(b"".join(
        switch(number, 0, (number + 1, b"t"), b"S", (number + 2, b"t")) for number in range(99)))
    report(trace="many")
    script("document.body.style.paddingBottom = '2000px'")
    for down in -find("#plot").size["height"] // 2 + 10, 0:
        before = script("return scrollY"), in_view()
        ActionChains(browser()).scroll_from_origin(
            ScrollOrigin.from_element(find("#plot"), 0, down), 0, 40).perform()
        settle()
        assert script("return scrollY") > before[0]
        equal((in_view(), script("return timeline.scroller.scrollTop")), (before[1], 0))


def test_the_worst_waits_are_those_of_the_verdicts_thread():
    s = Scenario(cpus=0)
    for cpu, (hog, victim) in enumerate([(1, 2), (3, 4)]):
        s.task(hog, f"hog{'ab'[cpu]}")
        s.task(victim, ["often", "once"][cpu])
        s.running(cpu, hog)
    s.wake(0, 1, 4, 1, "hardirq")
    for ms in range(0, 1000, 50):
        if ms == 100:
            s.switch(ms, 1, "R", 4)
            s.switch(ms, 1, "S", 3)
        s.wake(ms + 1, 0, 2, 0, "hardirq")
        s.switch(ms + 41, 0, "R", 2)
        s.switch(ms + 42, 0, "S", 1)
    report(trace=s.save(1000))
    equal(run_json("why", "trace")["incidents"][0]["name"], "once")
    assert "often" in text("h1")
    equal(set(column("incidents", "thread")), {"often (2)"})


def test_with_nothing_notable_no_program_is_called_anothers_own():
    report(stalls={})
    assert "Nothing notable" in text("h1")
    equal(sorted(column("blame", "who ran instead")), ["</script> (101)", "<img src=x> (102)"])


def test_the_account_and_the_path_show_the_reasons():
    report("--tid", CLIENT, trace=commits())
    equal(list(zip(column("account", "reason"), column("account", "time"))),
          [("asleep: futex", "80.0 ms"), ("running", "15.0 ms"),
           ("waiting: on an idle CPU", "5.00 ms")])
    assert "futex: futex, from await<a;b>" in tip(CLIENT, 5)
    assert painted("futex", *place(CLIENT, 5))
    equal([column("path", title)[0] for title in ("program", "reason", "time")],
          ["writer", "asleep: disk", "60.0 ms"])
    click("#path tbody tr td")
    assert f"writer ({WRITER}): 6.00 ms of the critical path" in text("#selection")
    assert painted("disk", *place("path", 7.9))
    assert painted("hot", *place(CLIENT, 9.8, 23)) and not painted("hot", *place(CLIENT, 5, 23))
    check_quiet()


def frames():
    """The width of each in the flame graph, in percent."""
    return dict(script("""return Array.from(document.querySelectorAll("#flames button"),
        node => [node.textContent, Math.round(parseFloat(node.style.width))])"""))


def test_the_flame_graph_zooms_and_is_searched():
    report("--comm", "*r", "--comm", "client", trace=commits())
    equal([frames()[name] for name in ("client", "await<a;b>", "io_schedule")], [59, 55, 41])
    find("#flame-search").send_keys("*fsync")
    equal(text("#flame-matches"), "60.0 ms, 41.4% of the chosen threads")
    equal(text("#flames .match"), "do_fsync")
    click("#flames .match")
    assert frames()["io_schedule"] == 100 and "client" not in frames()
    click("#flames button")
    equal(frames()["client"], 59)
    check_quiet()


def test_the_longest_waits_stand_out_in_the_heat_map():
    report()
    x, _ = place("CPU 0", 1205)
    assert painted("hot", x, 8 + round((find("#heat").size["height"] - 16) * 3.5 / 20), 1, "heat")


def test_a_cell_of_the_heat_map_leads_to_its_wait():
    report()
    # Its rows are four to a decade, from 1 us to 100 ms; its columns are 10 ms wide.
    x, _ = place("CPU 0", 1205)
    y = 8 + round((find("#heat").size["height"] - 16) * 3.5 / 20)
    pointer("#heat", x, y).perform()
    assert text("#tip").startswith("1 wait of 10.0 ms to 17.8 ms"), text("#tip")
    pointer("#heat", x, y).click().perform()
    assert "waited 15.0 ms" in text("#selection")
    equal(script("return trace.heat.cells.reduce((sum, cell) => sum + cell.count, 0)"), 300)


def test_tables_sort_by_value():
    report()
    equal(column("threads", "waited"), ["28.0 ms", "3.00 ms", "500 µs"])
    for title, tids in [("waited", [103, 101, 102]), ("ran", [101, 102, 103]),
                        ("tid", [101, 102, 103]), ("tid", [103, 102, 101])]:
        find("#threads").find_element(By.XPATH, f".//button[.='{title}']").send_keys(Keys.ENTER)
        equal(column("threads", "tid"), [str(tid) for tid in tids])


def test_an_import_says_what_is_not_recorded():
    report()
    assert "Not recorded: cgroup, throttled, yielded." in text("#threads")
    click("#findings details.note summary")
    assert "out of quota" in text("#findings details.note")
    assert "The trace has no stacks" in text("#stacks")


def test_migrations_that_were_not_recorded_are_not_zero():
    Path("moved").write_bytes(switch(0, 0, IDLE, b"R", HOG) + switch(1, 0, HOG, b"R", VICTIM)
                              + switch(2, 1, IDLE, b"R", HOG))
    report(trace="moved")
    assert "Not recorded: moved in, net." in text("#cpus")
    assert "yielded, moved." in text("#threads")


def test_a_loss_is_a_gap():
    report(lost=range(70, 80))
    assert "At least 40 events were lost, in 1 gap" in text("#notices")
    assert "nothing lost" not in text("header")
    assert painted("gap", *place("CPU 1", 1500), 6) and not painted("gap", *place("CPU 1", 1700), 6)
    assert "CPU 1: a gap of 220 ms" in tip("CPU 1", 1500)
    assert "a gap of 220 ms" in tip(103, 1500)
    assert "not known" in tip("CPU 1", 1500, 40) and "0 waiting" not in text("#tip")
    x, y = place("CPU 1", 1500, 40)
    assert painted("gap", x, y, 6)
    pointer("#heat", x, 40).perform()
    assert "A gap" in text("#tip")
    check_totals("trace")


def test_the_filter_chooses_rows_and_time():
    report("--comm", "<img*", "--from", "1205ms", "--to", "1.5s")
    near(in_view(), [1205, 1500], 0)
    equal(column("threads", "tid"), ["102"])
    equal(column("incidents", "waited")[0], "10.0 ms")
    assert "</script> (101) ran" in tip("CPU 0", 5), "others still show on the CPUs"
    check_totals("--comm", "<img*", "--from", "1205ms", "--to", "1.5s", "trace")
    report("--cpu", 1)
    equal(column("cpus", "CPU"), ["1"])
    check_totals("--cpu", 1, "trace")
    Path("moved").write_bytes(b"".join([
        switch(0, 0, IDLE, b"R", HOG), switch(0, 1, IDLE, b"R", VICTIM),
        switch(10_000, 0, HOG, b"R", IDLE), switch(10_000, 1, VICTIM, b"S", HOG),
        switch(20_000, 1, HOG, b"S", IDLE)]))
    report("--cpu", 0, trace="moved")
    assert "10.0 ms elsewhere, on CPU 1" in tip(101, 15) and painted("elsewhere", *place(101, 19))
    check_quiet()


def test_a_recording_shows_its_quota_and_its_cost():
    report("--comm", "redis-server", trace=RECORDING)
    assert "quota of /svc" in text("h1")
    equal(column("account", "where")[0], "/svc: 20 ms in each 100 ms")
    check = run_json("why", "--comm", "redis-server", RECORDING)["advice"][0]["check"]
    assert "schedmon replay --cpu-max /svc=" in check and check in text(".advice")
    check_totals("--comm", "redis-server", RECORDING)
    click("#incidents tbody tr td")
    assert "out of quota (CPU 0): /svc" in text("#selection")
    pointer("#cost", 700, 40).perform()
    assert re.match(r"[\d.]+% of all CPU time", text("#tip")), text("#tip")
    pointer("#queues", 700, 40).perform()
    assert "throttled" in text("#tip")
    assert "switch" in column("probes", "probe")
    check_quiet()


def test_both_themes_reach_the_canvas():
    report()
    backgrounds = set()
    for _ in range(2):
        click("#theme")
        backgrounds.add(find("#timeline").value_of_css_property("background-color"))
        assert painted("card", 2, 2)
    equal(len(backgrounds), 2)


def test_coarsening_bounds_the_size_and_keeps_the_worst():
    sizes = []
    for rounds in 4000, 40_000:
        result = report("--max-slices", 4000, rounds=rounds, period_us=100, stalls={3000: 15_000})
        sizes.append(Path("out.html").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0], sizes
    assert "coarsened" in result.err and "coarsened: 160,00" in text("#notices")
    check_totals("trace")
    click("#incidents tbody tr td")
    assert "waited 15.0 ms" in text("#selection")
    press(".")
    assert "ran 30.0 µs" in text("#selection"), "what follows the worst wait is not exact"
    load("out.html", f"#from={2000 * MS}&to={2100 * MS}")
    assert "summed" in tip("CPU 0", 2050) and re.search(r"</script> .* \(70\.\d%\)", text("#tip"))


def test_drawing_a_million_slices_takes_work_by_the_pixel():
    result = report(rounds=249_990, period_us=100, stalls={200_000: 15_000})
    equal((result.err, text("#notices")), ("", ""))
    assert script("return trace.timeline.slices") > 999_900
    visits = script("""
        const add = Track.prototype.add;
        let visits = 0;
        Track.prototype.add = function (...all) { visits++; return add.apply(this, all); };
        timeline.paint();
        return visits / timeline.surface.plotWidth / trace.timeline.tracks.length;
    """)
    assert 0 < visits < 16, f"{visits} spans were read for each pixel"
    load("out.html", f"#from={12_345 * MS}&to={12_345.1 * MS}")
    assert "<img src=x> (102) ran 30.0 µs" in tip("CPU 0", 12_345.045)
    check_quiet()


def test_threads_beyond_the_limit_have_no_row_but_the_worst_has():
    tasks = [(1000 + number, b"t%d" % number) for number in range(2100)]
    Path("many").write_bytes(b"".join([
        *(switch(1000 * number, 0, old, b"S" if number else b"R", new)
          for number, (old, new) in enumerate(zip([IDLE] + tasks, tasks + [HOG]))),
        wake(2_100_010, 0, HOG, VICTIM, 0), switch(2_100_110, 0, HOG, b"S", VICTIM)]))
    assert "only 2,000 of 2,102 threads" in report(trace="many").err
    assert "Only 2,000 of 2,102 threads" in text("#notices")
    click("#incidents tbody tr td")
    assert "(102) waited 100 µs" in text("#selection")


def test_a_trace_of_one_event_opens():
    Path("one").write_bytes(switch(0, 0, HOG, b"S", VICTIM))
    report(trace="one")
    press("n", "w", ".", "f", Keys.ARROW_DOWN)
    check_quiet()


def test_pipes_and_failures():
    trace = b"".join(story())
    page = run("report", "-o", "-", "-", stdin=trace).stdout
    equal(run("report", "-o", "-", "-", stdin=gzip.compress(trace)).stdout, page)
    assert page.startswith(b"<!DOCTYPE html>") and page.endswith(b"</html>\n")
    Path("trace").write_bytes(trace)
    Path("out.html").write_text("old")
    fails("report", "trace", status=2, saying="-o")
    fails("report", "-o", "trace", "trace", status=2, saying="the trace itself")
    fails("report", "-o", "out.html", "--comm", "nobody", "trace", saying="nobody")
    fails("report", "-o", "/dev/full", "trace", saying="no space")
    equal(Path("out.html").read_text(), "old")
    equal(sorted(path.name for path in Path().iterdir()), ["out.html", "trace"])


main(globals())
