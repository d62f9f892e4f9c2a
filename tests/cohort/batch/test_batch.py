import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from threading import Event
from urllib.parse import unquote

import pandas as pd
import psutil
import pytest

from napari_gsth import InputError, load_result
from napari_gsth.cohort.batch import plan_batch, run_batch
from napari_gsth.cohort.batch.jobs import Job
from napari_gsth.progress import Cancelled, checkpoint, watching

PATIENCE_SECONDS = 240
GSTH = [sys.executable, "-c", "from napari_gsth.cli import main; main()"]


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def statuses(outcomes):
    return {outcome.job.folder.name: outcome.status for outcome in outcomes}


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """The address of a real `dask scheduler` with one `dask worker`, on loopback."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = ["scheduler", "--port", "0"], ["worker", "--nthreads", "1", "--no-nanny"]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *command, *common, "--scheduler-file", file],
            stderr=subprocess.DEVNULL,
        )
        for command in commands
    ]
    try:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_broken_file_costs_only_itself_and_a_rerun_does_only_what_changed(
    tmp_path, write_recording, quick, scheduler
):
    data, out, sheet = tmp_path / "data", tmp_path / "data" / "out", tmp_path / "sheet.csv"
    write_recording(data / "a.csv")
    write_recording(data / "=b.csv", seed=1)
    (data / "broken.tif").write_bytes(b"II*\0 not a movie")
    sheet.write_text("file,group,frame rate\na,<script>,4\n=b,=SUM(1),\n")

    def run():
        return run_batch(plan_batch([data], out, quick, sheet=sheet), scheduler=scheduler)

    assert statuses(run()) == {"a": "done", "=b": "done", "broken": "failed"}
    recordings = pd.read_csv(out / "recordings.csv").set_index("recording")
    assert recordings["group"]["'=b"] == "'=SUM(1)"
    assert "broken.tif" in recordings["finding"]["broken"]
    loops = pd.read_csv(out / "loops.csv").query("recording == 'a'")
    assert loops["period_seconds"].iloc[0] == pytest.approx(16 / 4, rel=0.1)
    page = (out / "index.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert 'href="./a/report.html"' in page

    write_recording(data / "=b.csv", seed=2)
    assert statuses(run()) == {"a": "up to date", "=b": "done", "broken": "failed"}


def test_cancel_keeps_what_is_finished_and_stops_what_runs(tmp_path, write_recording, quick, scheduler):
    class Endless(Job):
        def run(self):
            try:
                while True:
                    checkpoint("Running for ever")
                    time.sleep(0.02)
            finally:
                self.source.with_suffix(".ended").touch()

    plan = plan_batch([write_recording(tmp_path / f"{name}.csv") for name in "ab"], tmp_path / "out", quick)
    plan.jobs[1] = Endless(**vars(plan.jobs[1]))
    cancel, seen = Event(), set()

    def listen(outcome):
        seen.update([outcome.status, outcome.message])
        if {"done", "Running for ever"} <= seen:
            cancel.set()

    with watching(cancel=cancel), pytest.raises(Cancelled):
        run_batch(plan, scheduler=scheduler, listener=listen)
    wait_until((tmp_path / "b.ended").exists)
    assert pd.read_csv(plan.out / "recordings.csv")["status"].tolist() == ["done", "stopped"]
    assert plan.jobs[0].saved() is not None


def test_a_dying_worker_costs_one_recording_and_nothing_listens_beyond_loopback(
    tmp_path, write_recording, quick
):
    class Deadly(Job):
        def run(self):
            os._exit(9)

    plan = plan_batch([write_recording(tmp_path / f"{name}.csv") for name in "ab"], tmp_path / "out", quick)
    plan = replace(plan, jobs=[Deadly(**vars(plan.jobs[0])), plan.jobs[1]])
    hosts = set()

    def note_hosts(outcome):
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.Error):
                hosts.update(one.laddr.ip for one in process.net_connections() if one.status == "LISTEN")

    assert statuses(run_batch(plan, workers=1, listener=note_hosts)) == {"a": "failed", "b": "done"}
    assert hosts == {"127.0.0.1"}


def test_a_kill_at_a_random_point_loses_no_finished_result(tmp_path, write_recording, quick, scheduler):
    sources = [write_recording(tmp_path / "data" / f"{number}.csv", number) for number in range(5)]
    out, config = tmp_path / "out", tmp_path / "settings.toml"
    config.write_text(quick.to_toml())
    command = psutil.Popen([*GSTH, "batch", *sources, "-o", out, "--config", config, "--workers", "1"])
    try:
        wait_until(lambda: list(out.glob("[0-9]/summary.json")))
        time.sleep(random.Random(0).uniform(0, 0.5))
    finally:
        for process in [command, *command.children(recursive=True)]:
            process.kill()
        command.wait()
    finished = {folder.name: load_result(folder) for folder in out.glob("[0-9]")}
    after = statuses(run_batch(plan_batch(sources, out, quick), scheduler=scheduler))
    assert after == {str(n): "up to date" if str(n) in finished else "done" for n in range(5)}
    assert not list(out.glob(".gsth-partial*"))


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("ending", ["Ctrl-C as the workers start", "a kill of the batch alone"])
def test_a_stopped_batch_leaves_no_traceback_and_no_worker(tmp_path, write_recording, ending):
    sources = [write_recording(tmp_path / f"{number}.csv") for number in range(9)]
    out = tmp_path / "out"
    command = psutil.Popen(
        [*GSTH, "batch", *sources, "-o", out, "--workers", "1"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: command.children() and (out / "index.html").exists())
    if ending.startswith("Ctrl-C"):
        workers = command.children()
        os.killpg(command.pid, signal.SIGINT)
        assert command.wait(PATIENCE_SECONDS) == 130
        assert set(pd.read_csv(out / "recordings.csv")["status"]) == {"stopped"}
    else:
        wait_until((out / "0").exists)
        workers = command.children()
        command.kill()
    said = command.communicate()[1].splitlines()
    assert [line[:13] for line in said] == [b"gsth: Stopped"] * ending.startswith("Ctrl-C")
    wait_until(lambda: not any(map(is_alive, workers)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_script_needs_no_main_guard_and_odd_namesakes_are_both_analysed(tmp_path, write_recording):
    name = "é b.v1" if os.name == "nt" else "<script>é #b.v1"
    for seed, day in enumerate(["day 1", "día.2"]):
        write_recording(tmp_path / "data" / day / f"{name}.csv", seed)
    (tmp_path / "script.py").write_text(
        "import logging; logging.basicConfig()  # as the napari command does\n"
        "from napari_gsth import Settings\n"
        "from napari_gsth.cohort.batch import plan_batch, run_batch\n"
        "plan = plan_batch(['data'], 'my results', Settings(trajectory={'method': 'pca'}))\n"
        "print(*(outcome.status for outcome in run_batch(plan, workers=1)))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("done done\n", "")
    out = tmp_path / "my results"
    page = (out / "index.html").read_text(encoding="utf-8")
    links = [out / unquote(link) for link in re.findall(r'href="(.*report.html)"', page)]
    assert [link.parent.name for link in links] == [f"day 1_{name}", f"día.2_{name}"]
    assert "<script>" not in page + "".join(link.read_text(encoding="utf-8") for link in links)


def test_workers_that_cannot_start_are_a_refusal_with_their_last_words(
    tmp_path, write_recording, monkeypatch
):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "distributed.py").write_text("raise ImportError('a broken installation')")
    import_module("napari_gsth.cohort.batch.cluster")
    monkeypatch.syspath_prepend(tmp_path / "broken")
    with pytest.raises(InputError, match=r"end as they start.*a broken installation"):
        run_batch(plan_batch([write_recording(tmp_path / "a.csv")], tmp_path / "out"))


def test_the_users_own_table_is_not_overwritten(tmp_path, write_recording):
    (tmp_path / "recordings.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already holds recordings\.csv"):
        run_batch(plan_batch([write_recording(tmp_path / "a.csv")], tmp_path))
    assert (tmp_path / "recordings.csv").read_text() == "mine"


def test_a_worker_that_dies_as_its_answer_is_fetched_is_replaced(tmp_path, write_recording, quick):
    class Fatal:
        def __reduce__(self):
            os._exit(9)

    class DiesWhenAsked(Job):
        def run(self):
            if (tried := self.source.with_suffix(".tried")).exists():
                return Job.run(self)
            tried.touch()
            return Fatal()

    plan = plan_batch(write_recording(tmp_path / "a.csv"), tmp_path / "out", quick)
    assert statuses(run_batch(replace(plan, jobs=[DiesWhenAsked(**vars(plan.jobs[0]))]))) == {"a": "done"}
