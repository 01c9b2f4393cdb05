# SPDX-License-Identifier: GPL-2.0-only
"""The rules by which an answer of `why`, and the effect of its advice, are right or wrong."""

import re

SLIGHT_MS = 5   # of waiting in all, which the recorder and the kernel's threads can add


def kinds(why):
    return [finding["kind"] for finding in why["findings"]]


def finding(why, kind):
    assert kind in kinds(why), f"no {kind} in {kinds(why)}"
    return why["findings"][kinds(why).index(kind)]


def near(actual, expected, tolerance=0.05):
    assert abs(actual - expected) <= tolerance * expected, \
        f"{actual} is not within {tolerance:.1%} of {expected}"


def wrong_in_answer(situation, why, names):
    """Yields each fault. @names gives the task of a tid."""
    actions = [advice["action"] for advice in why["advice"]]
    first = why["findings"][0] if why["findings"] else {}
    words = "\n".join([why["verdict"], *(each["text"] for each in why["findings"] + why["advice"])])

    if "%" not in re.split(r"\.(?: |$)", why["verdict"])[0]:
        yield "the first sentence gives no share of the time"
    if why["doubts"]:
        yield f"it doubts a sound trace: {why['doubts']}"
    if situation.healthy and (first or actions):
        yield f"there is nothing to fix, but it finds {kinds(why)} and advises {actions}"
    if situation.finds and first.get("kind") not in situation.finds.split("|"):
        yield f"it must find {situation.finds} first, and finds {kinds(why)}"
    if situation.culprit and names.get(first.get("culprit_tid")) != situation.culprit:
        yield f"it must blame {situation.culprit}"
    if situation.advises and not set(actions) & set(situation.advises.split("|")):
        yield f"it must advise {situation.advises}, and advises {actions}"
    for word in set(situation.never) & {*kinds(why), *actions}:
        yield f"it must not find or advise {word}"
    for pattern in situation.says:
        if not re.search(pattern, words, re.IGNORECASE):
            yield f"it must say /{pattern}/"
    for pattern in situation.never_says:
        if re.search(pattern, words, re.IGNORECASE):
            yield f"it must not say /{pattern}/"


def is_better(before, after):
    """A quarter less time is lost for each job, and not by doing fewer."""
    return after.late < 0.75 * before.late - 0.005 and after.jobs >= 0.9 * before.jobs


def is_worse(before, after):
    return after.share > before.share + 0.1 or after.late > 2 * before.late + 1


def is_any_worse(before, after):
    return after.share > before.share + 0.02 or after.late > 1.1 * before.late + 0.1


def wrong_in_effect(situation, helps, hurts, before, after):
    """Yields each fault of advice that was said to help and to hurt the tasks of those names."""
    better = {task.name for task in situation.tasks
              if is_better(before[task.name], after[task.name])}
    urgency = max((task.urgency for task in situation.tasks if task.name in helps), default=0)

    if not helps:
        yield "it is said to help none of the tasks"
    for name in helps - better:
        yield f"it does not help {name}"
    if situation.victims and not helps & set(situation.victims):
        yield f"it is not meant to help {' or '.join(situation.victims)}"
    for task in situation.tasks:
        change = before[task.name], after[task.name]
        if task.urgency > urgency and is_any_worse(*change):
            yield f"it makes {task.name} worse, which is more urgent"
        elif task.name not in hurts and is_worse(*change):
            yield f"it hurts {task.name}, and does not say so"


def wrong_in_prediction(name, unchanged, predicted, before, after):
    """Yields each fault of a trusted prediction. All four are the task's time waiting."""
    if abs(predicted - after) > 0.15 * after + SLIGHT_MS:
        yield f"{name} is to wait {predicted:.1f} ms, and waits {after:.1f}"
    if abs(after - before) > 0.15 * before + SLIGHT_MS and \
            (predicted > unchanged) != (after > before):
        yield f"the change in the waiting of {name} has the wrong direction"
