"""Real processes racing on one ledger."""

import json
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest


def finish(processes):
    return [(*process.communicate(timeout=120), process.returncode) for process in processes]


def test_of_eight_racing_for_one_file_exactly_one_wins(project):
    for turn in range(5):
        spellings = [f"d{turn}", f"d{turn}/a.py", f"./d{turn}/../d{turn}/*.py", f"d{turn}/**"] * 2
        results = finish(
            [project.start("claim", path, "--agent", f"a{n}") for n, path in enumerate(spellings)]
        )
        (winner,) = [n for n, result in enumerate(results) if result[2] == 0]
        assert all(f"claimed by a{winner}" in err for _, err, code in results if code)


def test_sixteen_claims_of_different_paths_all_stand(project):
    results = finish([project.start("claim", f"p{n}", "--agent", f"a{n}") for n in range(16)])
    assert [code for *_, code in results] == [0] * 16
    assert len(project.json("claims")) == len(json.loads(project.read("worktrees.json"))) == 16


def test_racing_inits_leave_one_whole_ledger(bare):
    assert {
        code for *_, code in finish([bare.start("init", "--agent", "pi") for _ in range(8)])
    } == {0}
    assert (len(bare.events()), bare.json("doctor")["ok"]) == (1, True)


def test_racing_retries_with_one_key_send_once(project):
    results = finish([project.start("send", "codex", "x", "--key", "k") for _ in range(8)])
    assert len({out for out, *_ in results}) == len(project.json("messages")) == 1


@pytest.mark.parametrize("flags", [[], ["--since-last-read"]])
def test_each_message_is_shown_exactly_once_while_eight_send(project, flags):
    def send(number):
        for turn in range(5):
            project.run("send", "codex", f"body-{number}-{turn}", "--from", f"a{number}")

    def read():
        return project.run("inbox", "--agent", "codex", *flags).stdout

    def keep_reading():
        shown = ""
        while not all(sender.done() for sender in senders):
            shown += read()
        return shown

    with ThreadPoolExecutor(10) as pool:
        senders = [pool.submit(send, number) for number in range(8)]
        readers = [pool.submit(keep_reading) for _ in range(2)]
        shown = "".join(task.result() or "" for task in (*senders, *readers)) + read()
    expected = sorted(f"body-{number}-{turn}" for number in range(8) for turn in range(5))
    assert sorted(re.findall(r"body-\d-\d", shown)) == expected
    views = "".join(path.read_text() for path in project.folder.glob("agents/codex/*.md"))
    assert sorted(re.findall(r"body-\d-\d", views)) == expected


WORKER = """
import os, sys
from ensemble import Ledger
ledger = Ledger()
for turn in range(10**6):
    name = f"{sys.argv[1]}-{turn}"
    ledger.send("codex", name, agent="pi", give=[name])
    os.write(1, f"{name}\\n".encode())
    ledger.inbox(agent="codex") if turn % 3 else ledger.note(name, agent="pi")
"""


def test_killing_writers_at_random_moments_loses_nothing(project):
    confirmed, chance = [], random.Random(1)
    for number in range(20):
        argv = [sys.executable, "-c", WORKER, f"w{number}"]
        worker = subprocess.Popen(
            argv, cwd=project.root, env=project.environ, stdout=subprocess.PIPE, text=True
        )
        confirmed.append(worker.stdout.readline().strip())
        time.sleep(chance.random() / 50)
        worker.kill()
        confirmed += worker.stdout.read().split()
        worker.communicate()
    bodies = [message["body"] for message in project.json("messages", "--limit", "0")]
    assert set(confirmed) <= set(bodies)
    assert sorted(bodies) == sorted(os.path.basename(path) for path in project.json("claims"))
    checks = {one["name"]: one["status"] for one in project.json("doctor")["checks"]}
    assert (checks["index"], checks["views"]) == ("pass", "pass")
