"""Writes the log of an application that did the work of a given one several times over.

Lines become templates with a hole for each id and time, so a further copy costs no parsing.
This relies on Spark's own layout: one event a line, its type first, and no spaces.
"""
import json
import operator
import re
import subprocess
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import Failure

# The numbers that move from one copy to the next. Those of one kind move together.
KINDS = TIME, JOB, STAGE, TASK, RDD, ACCUMULATOR, QUERY = range(7)
KIND_OF_FIELD = {name.encode(): kind for kind, names in {
    TIME: ["Launch Time", "Finish Time", "Getting Result Time", "Submission Time", "Completion Time",
           "Timestamp", "time"],
    JOB: ["Job ID"],
    STAGE: ["Stage ID", "Stage IDs", "Parent IDs"],
    TASK: ["Task ID"],
    RDD: ["RDD ID"],
    ACCUMULATOR: ["ID", "accumulatorId", "accumUpdates"],
    QUERY: ["executionId", "rootExecutionId", "spark.sql.execution.id", "spark.sql.execution.root.id"],
}.items() for name in names}
NUMBER = re.compile(rb"\d+")
FIRST_OF_PAIR = re.compile(rb"(?<=\[)\d+")

# Other events, such as an executor's arrival, happen once however long the application is.
WORK = re.compile(rb'\{"Event":"(SparkListener(Job|Stage|Task)|org\.apache\.spark\.sql\.execution\.ui\.)')
TASK_EVENT = re.compile(rb'(\{"Event":"SparkListenerTask\w+",)"Stage ID":\d+,"Stage Attempt ID":\d+'
                        rb'(.*?"Task ID":(\d+)),"Index":\d+,"Attempt":\d+(?:,"Partition ID":-?\d+)?')
PIECE_BYTES = 1 << 20


@dataclass
class Piece:
    """Some lines, with %d for each number that moves."""
    text: bytearray = field(default_factory=bytearray)
    numbers: "array[int]" = field(default_factory=lambda: array("q"))
    kinds: bytearray = field(default_factory=bytearray)

    def shifted(self, shifts: list[int]) -> bytes:
        return self.text % tuple(map(operator.add, self.numbers, map(shifts.__getitem__, self.kinds)))


class Template:
    def __init__(self, lines: Iterable[bytes], kind_of_field: dict[bytes, int]) -> None:
        self.kind_of_field = kind_of_field
        self.pieces = [Piece()]
        fields = re.compile(rb'"(%b)":(?:(\d+)|("\d+"|\[[\d,\[\]-]*\])(,"Storage Level")?)'
                            % b"|".join(map(re.escape, kind_of_field)))
        for line in lines:
            if len(self.pieces[-1].text) > PIECE_BYTES:
                self.pieces.append(Piece())
            self.pieces[-1].text += fields.sub(self._field, line.replace(b"%", b"%%"))

    def _hole(self, kind: int, digits: bytes) -> bytes:
        if kind == TIME and digits == b"0":  # It means "not yet".
            return digits
        self.pieces[-1].numbers.append(int(digits))
        self.pieces[-1].kinds.append(kind)
        return b"%d"

    def _field(self, found: re.Match[bytes]) -> bytes:
        name, digits, other, rest_of_rdd = found.groups()
        kind = RDD if rest_of_rdd else self.kind_of_field[name]  # Both stages and RDDs have "Parent IDs".
        if digits:
            return b'"%b":%b' % (name, self._hole(kind, digits))
        pattern = FIRST_OF_PAIR if name == b"accumUpdates" else NUMBER
        return b'"%b":%b%b' % (name, pattern.sub(lambda number: self._hole(kind, number[0]), other), rest_of_rdd or b"")

    def shifted(self, shifts: list[int]) -> Iterator[bytes]:
        return (piece.shifted(shifts) for piece in self.pieces)

    def spans(self) -> list[range]:
        """For each kind, from the least number that occurs to the greatest."""
        seen: list[set[int]] = [set() for _ in KINDS]
        for piece in self.pieces:
            for kind, number in zip(piece.kinds, piece.numbers):
                seen[kind].add(number)
        if not seen[TASK]:
            raise Failure("the log has no tasks, or is neither plain nor zstd")
        return [range(min(numbers, default=0), max(numbers, default=-1) + 1) for numbers in seen]


def read_lines(log: Path) -> Iterator[bytes]:
    # With --force, zstd passes a plain file through.
    with subprocess.Popen(["zstd", "-dcq", "--force", "--", log], stdout=subprocess.PIPE, bufsize=PIECE_BYTES) as zstd:
        assert zstd.stdout
        yield from zstd.stdout
    if zstd.returncode:
        raise Failure(f"cannot read {log}")


def event_line(name: str, fields: dict[str, Any]) -> bytes:
    return json.dumps({"Event": f"SparkListener{name}"} | fields, separators=(",", ":")).encode() + b"\n"


def is_end(line: bytes) -> bool:
    return line.startswith(b'{"Event":"SparkListenerApplicationEnd"')


def repeat(log: Path, times: int) -> Iterator[bytes]:
    """The log as it is, then its jobs, stages, tasks and queries again and again."""
    yield from (line for line in read_lines(log) if not is_end(line))
    work = Template(filter(WORK.match, read_lines(log)), KIND_OF_FIELD)
    spans = work.spans()
    for copy in range(1, times):
        yield from work.shifted([copy * len(span) for span in spans])
    yield event_line("ApplicationEnd", {"Timestamp": spans[TIME].start + times * len(spans[TIME])})


def in_stage_zero(task_event: bytes) -> bytes:
    """Makes the task the first attempt at a partition of its own, whose number is the task's id."""
    found = TASK_EVENT.match(task_event)
    if not found:
        raise Failure(f"not in Spark's layout: {task_event[:200]!r}")
    return (b'%b"Stage ID":0,"Stage Attempt ID":0%b,"Index":%b,"Attempt":0,"Partition ID":%b'
            % (found[1], found[2], found[3], found[3]) + task_event[found.end():])


def one_stage(log: Path, times: int) -> Iterator[bytes]:
    """One job of one stage, with every task of the log again and again. There are no queries."""
    yield from (line for line in read_lines(log) if not WORK.match(line) and not is_end(line))
    moving = {name: kind for name, kind in KIND_OF_FIELD.items() if kind in (TIME, TASK)}
    tasks = Template((in_stage_zero(line) for line in read_lines(log)
                      if line.startswith((b'{"Event":"SparkListenerTaskStart', b'{"Event":"SparkListenerTaskEnd'))),
                     moving | {b"Index": TASK, b"Partition ID": TASK})
    spans = tasks.spans()
    start, end = spans[TIME].start, spans[TIME].start + times * len(spans[TIME])
    stage = {"Stage ID": 0, "Stage Attempt ID": 0, "Stage Name": "every task",
             "Number of Tasks": spans[TASK].start + times * len(spans[TASK]), "RDD Info": [], "Parent IDs": [],
             "Details": "", "Accumulables": []}
    yield event_line("JobStart", {"Job ID": 0, "Submission Time": start, "Stage Infos": [stage], "Stage IDs": [0],
                                  "Properties": {}})
    stage["Submission Time"] = start
    yield event_line("StageSubmitted", {"Stage Info": stage, "Properties": {}})
    for copy in range(times):
        yield from tasks.shifted([copy * len(span) for span in spans])
    yield event_line("StageCompleted", {"Stage Info": stage | {"Completion Time": end}})
    yield event_line("JobEnd", {"Job ID": 0, "Completion Time": end, "Job Result": {"Result": "JobSucceeded"}})
    yield event_line("ApplicationEnd", {"Timestamp": end})


MODES = {"repeat": repeat, "one-stage": one_stage}


def write_scaled_log(log: Path, mode: str, times: int, target: Path) -> None:
    """Holds the decoded `log` in memory. `target` appears only once it is whole."""
    unfinished = target.with_name(f".{target.name}")
    # Spark's own level, and no checksum, as in Spark.
    with subprocess.Popen(["zstd", "-1qf", "--no-check", "-o", unfinished], stdin=subprocess.PIPE) as zstd:
        assert zstd.stdin
        zstd.stdin.writelines(MODES[mode](log, times))
    if zstd.returncode:
        raise Failure(f"cannot write {target}")
    unfinished.replace(target)
