"""Races, kills, a full disk and a lost database. `make stress` runs 200 kills on each database."""

import multiprocessing
import os
import random
import subprocess
import sys
import time

import pytest

import holdgate
from holdgate import HoldgateError, PromotionRefused
from holdgate.config import load_config
from holdgate.steps.promote import promote
from holdgate.steps.split import split
from holdgate.store.outbox import Outbox
from holdgate.store.registry import Registry
from holdgate.workflows.rollback import roll_back
from tests.helpers import LOGISTIC, customers
from tests.services.processes import SECRET

KILLS = int(os.environ.get("HOLDGATE_TEST_KILLS", 10))
fork = multiprocessing.get_context("fork")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("HOLDGATE_REGISTRY_URL", request.getfixturevalue("postgres").new_database())
    return request.param


def approved_run(project, number):
    return project.through("validate", model=LOGISTIC | {"params": {"C": 1 + number / 1000}})


def assert_whole():
    registry = Registry()
    events = registry.events("churn")
    assert holdgate.load_champion("churn").version == events[-1].version
    assert [event.previous for event in events] == [None] + [event.version for event in events[:-1]]
    assert Outbox().events(["churn"]) == events
    assert list(registry.versions("churn")) == [event.version for event in events if event.kind == "promotion"]


def all_at_once(action, arguments):
    barrier = fork.Barrier(len(arguments))

    def attempt(argument):
        barrier.wait()
        try:
            action(argument)
        except PromotionRefused as error:
            sys.exit(7 if "run again" in str(error) else 1)

    children = [fork.Process(target=attempt, args=(argument,)) for argument in arguments]
    for child in children:
        child.start()
    for child in children:
        child.join(120)
    return sorted(child.exitcode for child in children)


def test_of_16_processes_exactly_one_promotes(database, project):
    assert all_at_once(lambda _: Registry(), range(16)) == [0] * 16  # they race to create the schema too
    promote(approved_run(project, 0))
    assert all_at_once(promote, [approved_run(project, number) for number in range(1, 17)]) == [0] + [7] * 15
    assert project.champion == 2
    assert_whole()


def test_first_runs_at_once_with_different_seeds_keep_the_holdout_whole(database, project):
    project.write(customers(20_000))
    files = [load_config(project.write(split={"seed": seed})) for seed in range(8)]
    assert all_at_once(split, files) == [0] * 8
    assert project.through("split").training.split.holdout == 4000


def test_kills_at_random_moments_leave_a_champion_that_loads_and_agrees_with_the_log(database, project):
    chance = random.Random(0)

    def in_a_child(action, kill_after=None):
        child, started = fork.Process(target=action), time.monotonic()
        child.start()
        child.join(kill_after)
        child.kill()
        child.join()
        return child.exitcode, time.monotonic() - started

    promote(approved_run(project, 0))
    run, killed, rounds = approved_run(project, 1), 0, 1
    durations = [in_a_child(lambda: promote(run))[1], in_a_child(lambda: roll_back("churn"))[1]]
    while killed < KILLS:
        rounds += 1
        run = approved_run(project, rounds)
        for action, duration in zip(
            [lambda run=run: promote(run), lambda: roll_back("churn", 1)], durations, strict=True
        ):
            code, _ = in_a_child(action, chance.uniform(0, duration))
            assert code in (0, -9)
            killed += code == -9
            assert_whole()
            action()  # a retry finishes it
        assert project.champion == 1 and len(Registry().events("churn")) == 2 * rounds + 1


@pytest.fixture
def small_disk(home):
    home.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", home], check=False).returncode:
        pytest.skip("filling a disk needs the right to mount a small one")
    yield home
    subprocess.run(["umount", home], check=True)


@pytest.mark.parametrize("spare", [0, 30_000, 60_000, 90_000])
def test_a_full_disk_gives_a_clear_error_and_a_retry_finishes(database, project, small_disk, spare):
    promote(approved_run(project, 0))
    run, filler = approved_run(project, 1), small_disk / "filler"
    needed = sum(path.stat().st_size for path in (small_disk / "models/churn/versions").rglob("*"))
    disk = os.statvfs(small_disk)
    filler.write_bytes(bytes(disk.f_bavail * disk.f_frsize - min(spare, needed - 1)))
    with pytest.raises(HoldgateError, match=r"(No space left|disk is full).*retry"):
        promote(run)
    assert_whole()
    filler.unlink()
    assert promote(run).version == 2


def test_a_lost_database_gives_a_clear_error_and_a_retry_finishes(database, project, home, request):
    promote(approved_run(project, 0))
    run, file = approved_run(project, 1), home / "registry.db"
    if database == "postgres":
        lose, restore = request.getfixturevalue("postgres").stop, request.getfixturevalue("postgres").start
    else:
        backup = file.read_bytes()
        lose, restore = lambda: file.write_bytes(b"not a database" * 99), lambda: file.write_bytes(backup)
    lose()
    try:
        with pytest.raises(HoldgateError, match=r"the registry at .* failed .* retry") as caught:
            promote(run)
    finally:
        restore()
    assert SECRET not in str(caught.value) and promote(run).version == 2
    assert_whole()
