"""Samovar's Spark driver. It knows nothing of pipelines: it runs rounds of tasks, and moves their parcels.

A parcel is a row of `channel`, `task`, `bucket`, a binary `key` that gives its order, and `rows`, which are Arrow IPC
bytes. A task is a process of Samovar, which `mapInArrow` starts and feeds.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import select
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import IO, Any

from pyspark import SparkFiles, StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import expr

Json = dict[str, Any]

# The channel, the bucket, the key and the count of bytes that follow.
HEAD = ">ii12sQ"
HEAD_BYTES = struct.calcsize(HEAD)
# The channel of tickets, accounts, and what the driver says itself.
OWN = 2**31 - 1
COLUMNS = ("channel", "task", "bucket", "key", "rows")
SCHEMA = "channel int, task int, bucket int, key binary, rows binary"
BATCH_BYTES = 4 << 20
# What the driver holds at once of the parcels that it fetches.
FETCH_BYTES = 32 << 20
# After so many seconds without a task, a round says that it waits.
PATIENCE = 30

# A parcel is thousands of rows, so Spark's batches must hold far fewer of them than it is used to.
OPTIONS = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "16",
    "spark.sql.inMemoryColumnarStorage.batchSize": "16",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.execution.rangeExchange.sampleSizePerPartition": "20",
    "spark.sql.adaptive.enabled": "false",
}


@dataclass
class Work:
    """What an executor does with one partition: it runs each task that has a parcel or a ticket there."""

    opening: Json
    briefing: str
    tickets: dict[int, str]

    def __call__(self, batches: Iterable[Any]) -> Iterator[Any]:
        scratch = os.environ.get("SPARK_LOCAL_DIRS", tempfile.gettempdir()).split(",")[0]
        with contextlib.ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="samovar-", dir=scratch))
            inputs: dict[int, IO[bytes]] = {}
            for batch in batches:
                for channel, task, key, rows in zip(*batch.columns):
                    number, data = task.as_py(), rows.as_buffer()
                    if number not in inputs:
                        inputs[number] = stack.enter_context(tempfile.TemporaryFile(dir=scratch))
                        inputs[number].write(frame(OWN, 0, b"", self.tickets[number].encode()))
                    if channel.as_py() != OWN:
                        inputs[number].write(struct.pack(HEAD, channel.as_py(), 0, key.as_py(), len(data)))
                        inputs[number].write(data)
            for number, parcels in sorted(inputs.items()):
                parcels.flush()
                yield from self.run(number, parcels, scratch)

    def run(self, number: int, parcels: IO[bytes], scratch: str) -> Iterator[Any]:
        program, folder, zone = (self.opening[key] for key in ("program", "folder", "zone"))
        context = TaskContext.get()
        reading, writing = os.pipe()
        command = [SparkFiles.get(Path(program).name) if self.opening["ships_program"] else program, "worker"]
        command += [SparkFiles.get(self.briefing), f"/dev/fd/{parcels.fileno()}", f"/dev/fd/{writing}"]
        command += [str(context.cpus() if context else 1)]
        with open(reading, "rb") as output, tempfile.TemporaryFile(dir=scratch) as log:
            try:
                worker = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=(parcels.fileno(), writing),
                    cwd=folder if os.access(folder, os.X_OK) else scratch,
                    env={**os.environ, "TMPDIR": scratch, **({"TZ": zone} if zone else {})},
                )
            except OSError as error:
                raise RuntimeError(f"<<cannot start {command[0]}: {error.strerror}>>") from None
            finally:
                os.close(writing)
            try:
                yield from batches_of(number, output)
                status = worker.wait()
            finally:
                worker.kill()
                worker.communicate()
            if status != 0:
                log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
                ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                raise RuntimeError(f"<<its process {ending}\n{log.read().decode(errors='replace')}>>")


def frame(channel: int, bucket: int, key: bytes, data: bytes) -> bytes:
    return struct.pack(HEAD, channel, bucket, bytes(key), len(data)) + data


def batches_of(task: int, output: IO[bytes]) -> Iterator[Any]:
    """The frames that a task writes, as Arrow batches."""
    import pyarrow

    kinds = [pyarrow.int32()] * 3 + [pyarrow.binary()] * 2
    parcels: list[tuple[int, int, int, bytes, bytes]] = []
    size = 0
    while True:
        head = output.read(HEAD_BYTES)
        is_whole = len(head) == HEAD_BYTES
        if is_whole:
            channel, bucket, key, length = struct.unpack(HEAD, head)
            parcels.append((channel, task, bucket, key, output.read(length)))
            size += length
        if parcels and (size >= BATCH_BYTES or not is_whole):
            columns = [pyarrow.array(values, kind) for values, kind in zip(zip(*parcels), kinds)]
            yield pyarrow.RecordBatch.from_arrays(columns, names=COLUMNS)
            parcels, size = [], 0
        if not is_whole:
            return


def murmur3(number: int) -> int:
    """Spark's hash of an int."""

    def turn(word: int, bits: int) -> int:
        word &= 0xFFFFFFFF
        return (word << bits | word >> 32 - bits) & 0xFFFFFFFF

    word = (turn(42 ^ turn(turn(number * 0xCC9E2D51, 15) * 0x1B873593, 0), 13) * 5 + 0xE6546B64 & 0xFFFFFFFF) ^ 4
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        word = (word ^ word >> shift) * factor & 0xFFFFFFFF
    return word - (word >> 31 << 32)


def spots(count: int) -> list[int]:
    """For each partition, a number that Spark's hash sends there. Plain task numbers would leave some with several."""
    found: dict[int, int] = {}
    number = 0
    while len(found) < count:
        found.setdefault(murmur3(number) % count, number)
        number += 1
    return [found[partition] for partition in range(count)]


def explained(error: Exception) -> Json:
    """An error as Samovar shows it, from one that may hold the stack traces of Java and of Python."""
    text = str(error)
    own = re.findall(r"RuntimeError: <<(.*?)>>", text, re.DOTALL)
    if own:
        cause, _, log = own[-1].strip().partition("\n")
        hint = "an executor of another system than this machine needs a `worker` of its own"
        return {"message": f"a task has failed as often as Spark tries it: {cause}", "help": log or hint}
    if re.search(r"No module named '(pyarrow|pandas)'|PACKAGE_NOT_INSTALLED", text):
        hint = "run `pip install pyarrow pandas` for Spark's Python, here and on each executor"
        return {"message": "Spark's Python lacks a package", "help": hint}
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith(("\t", " ", "An error occ"))]
    return {"message": "Spark has failed: " + (" ".join(lines[:3]).lstrip(": ") or type(error).__name__)}


def say(line: socket.socket, **word: object) -> None:
    line.sendall(frame(OWN, 0, b"", json.dumps(word).encode()))


class Driver:
    def __init__(self, opening: Json) -> None:
        builder = SparkSession.Builder()
        for name, value in opening.pop("options"):
            builder = builder.config(name, value)
        self.spark = builder.getOrCreate()
        self.context = self.spark.sparkContext
        self.context.setLogLevel("WARN")
        for name, value in OPTIONS.items():
            self.spark.conf.set(name, value)
        self.opening = opening
        self.rounds: dict[int, DataFrame] = {}
        self.shipped: set[str] = set()
        self.ship([opening["program"]] if opening["ships_program"] else [])

    def ship(self, files: list[str]) -> None:
        for path in set(files) - self.shipped:
            self.context.addFile(Path(path).as_uri())
            self.shipped.add(path)

    def answer(self, request: Json, line: socket.socket) -> None:
        """Serves one call. Its jobs are cancelled if the caller goes."""
        group = f"samovar-{threading.get_ident()}-{time.monotonic_ns()}"
        self.context.setJobGroup(group, request.get("title", "fetch rows"), interruptOnCancel=True)
        done = threading.Event()
        threading.Thread(target=self.watch, args=(line, group, done), daemon=True).start()
        try:
            result = getattr(self, request["ask"])(request, line)
            done.set()
            say(line, done=result)
        except Exception as error:  # noqa: BLE001 - Samovar is told of it.
            done.set()
            with contextlib.suppress(OSError):
                say(line, failed=explained(error))

    def watch(self, line: socket.socket, group: str, done: threading.Event) -> None:
        if not select.select([line], [], [], PATIENCE)[0] and self.has_no_executor():
            with contextlib.suppress(OSError):
                say(line, log=["warning", "the cluster has given the application no executor yet"])
        with contextlib.suppress(OSError):
            line.recv(1)
        while not done.is_set():
            self.context.cancelJobGroup(group)
            done.wait(0.2)
        line.close()

    def has_no_executor(self) -> bool:
        is_local = re.fullmatch(r"local(\[.*\])?", self.context.master or "")
        tracker: Any = self.context.statusTracker()
        return not is_local and len(tracker._jtracker.getExecutorInfos()) < 2

    def slots(self, _request: Json, _line: socket.socket) -> int:
        """Executors register a while after the start, and work that is divided before that would leave them idle."""
        while self.has_no_executor() and self.spark.conf.get("spark.dynamicAllocation.enabled", "") != "true":
            time.sleep(0.05)
        return max(1, self.context.defaultParallelism // int(self.spark.conf.get("spark.task.cpus", "1") or 1))

    def fed(self, feed: Json, with_accounts: bool = False) -> DataFrame:
        channels = [feed["outlet"], *([OWN] if with_accounts else [])]
        wanted = f"channel in ({listed(channels)}) and task < {feed['below']}"
        wanted += f" and task not in ({listed(feed['left_out'])})" if feed["left_out"] else ""
        task = f"int({feed['first']} + bigint(bucket) * {feed['times']} div {feed['per']})"
        columns = [f"if(channel = {OWN}, channel, {feed['inlet']}) as channel"]
        columns += [f"if(channel = {OWN}, task, {task}) as task", "key", "rows"]
        return self.rounds[feed["round"]].where(wanted).selectExpr(*columns)

    def run(self, request: Json, line: socket.socket) -> None:
        self.ship(request["files"])
        tickets = dict(request["tickets"])
        count = len(tickets)
        inputs = [self.fed(feed, with_accounts=request["in_place"]) for feed in request["feeds"]]
        if not request["in_place"]:
            task = f"element_at(array({listed(tickets)}), int(id) + 1) as task"
            numbers = self.spark.range(0, count, 1, 1 if inputs else count)
            inputs.append(numbers.selectExpr(f"{OWN} as channel", task, "binary('') as key", "binary('') as rows"))
        parcels = united(inputs)
        if request["feeds"] and not request["in_place"]:
            parcels = parcels.repartition(count, expr(f"element_at(array({listed(spots(count))}), task + 1)"))
        work = Work(self.opening, Path(request["files"][0]).name, tickets)
        sent = parcels.mapInArrow(work.__call__, SCHEMA).persist(StorageLevel.DISK_ONLY)
        self.rounds[request["round"]] = sent
        for task, account in sent.where(f"channel = {OWN}").select("task", "rows").collect():
            line.sendall(frame(0, task, b"", account))

    def fetch(self, request: Json, line: socket.socket) -> None:
        parcels = united(map(self.fed, request["feeds"])).select("key", "rows")
        chunks = -(-request["bytes"] // FETCH_BYTES)
        if chunks == 1:
            in_order: Iterable[Any] = sorted(parcels.collect(), key=lambda parcel: parcel.key)
        else:
            in_order = parcels.repartitionByRange(chunks, "key").sortWithinPartitions("key").toLocalIterator(True)
        for key, rows in in_order:
            line.sendall(frame(0, 0, key, rows))


def united(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda one, other: one.union(other), frames)


def listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))


def connect(path: str) -> socket.socket:
    line = socket.socket(socket.AF_UNIX)
    line.connect(path)
    return line


def main(path: str) -> None:
    lifeline = connect(path)
    requests = map(json.loads, lifeline.makefile("rb"))
    try:
        driver = Driver(next(requests))
    except Exception as error:  # noqa: BLE001 - Samovar is told of it.
        say(lifeline, failed=explained(error))
        return
    try:
        context = driver.context
        page = f"; see {context.uiWebUrl}" if context.uiWebUrl else ""
        say(lifeline, log=["info", f"started the application {context.applicationId} on {context.master}{page}"])
        say(lifeline, done=None)
        for request in requests:
            if request["ask"] != "release":
                threading.Thread(target=driver.answer, args=(request, connect(path)), daemon=True).start()
            elif request["round"] in driver.rounds:
                driver.rounds.pop(request["round"]).unpersist()
    finally:
        driver.spark.stop()
    # Samovar cannot do this if it was killed.
    shutil.rmtree(Path(path).parent, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
