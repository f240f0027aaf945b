"""What a pass did with each candidate, and why."""

import json
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.ir import Operation

from xdsl_kernelgen.diagnostics import Position, printable
from xdsl_kernelgen.ir.locations import name_of, position_of


@dataclass(frozen=True)
class Remark:
    """What a pass did with one candidate for a rewrite, such as a copy, a loop or a constant."""

    position: Position
    applied: bool
    """Whether the pass rewrote the candidate."""
    message: str
    blocker: str | None = None
    """The name of the op that stands in the way, if one does."""
    blocker_position: Position | None = None

    def __str__(self) -> str:
        return f"{self.position}: remark: {printable(self.message)}"


def size_text(size: int) -> str:
    """A number of bytes, such as `4.9 MB`."""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= 0.99995 * scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"


@dataclass
class Cause:
    """A line of the summary: all the candidates that were left alone for one reason."""

    reason: str
    position: Position
    """The position of the largest of them."""
    count: int = 0
    bytes: int = 0
    unsized: int = 0
    """How many of them have a size that is known only at run time."""

    def __str__(self) -> str:
        size = size_text(self.bytes)
        if self.unsized:
            size = "?" if self.unsized == self.count else f"{size}+"
        where = "largest at" if self.count > 1 else "at"
        text = f"{printable(self.reason)} ({where} {self.position.short})"
        return f"  {size:>9} in {self.count} kept: {text}"


@dataclass
class Report:
    """The remarks and totals of one run of a pass."""

    pass_name: str
    remarks: list[Remark] = field(default_factory=list)
    summary: dict[str, int] = field(default_factory=dict)
    causes: list[Cause] = field(default_factory=list)
    """Largest first, from a pass whose candidates have sizes."""
    notes: list[str] = field(default_factory=list, kw_only=True)
    """Lines that say how to read the summary."""
    ctx: Context | None = field(default=None, compare=False, repr=False)
    """The context that was given to the pass's `apply` or `run`, if any was."""
    is_wanted: bool = field(default=True, compare=False, repr=False)
    """False if nobody will see it. A pass may then skip the work that serves only its remarks."""
    is_input_valid: bool = field(default=False, compare=False, repr=False)
    """Whether the module has just been verified, so that the pass need not do that again."""

    def applied(self, op: Operation, message: str) -> None:
        """Record a rewrite of `op`."""
        self.remarks.append(Remark(position_of(op), True, message))

    def refused(self, op: Operation, message: str, blocker: Operation | None = None) -> None:
        """Record that `op` was left alone. The message should say where `blocker` is."""
        name, where = (name_of(blocker), position_of(blocker)) if blocker else (None, None)
        self.remarks.append(Remark(position_of(op), False, message, name, where))

    def as_text(self) -> str:
        """One line for each remark, then the summary and its causes."""
        totals = ", ".join(f"{n} {key.replace('_', ' ')}" for key, n in self.summary.items())
        summary = [f"{self.pass_name}: {totals}"] if totals else []
        notes = [f"  {printable(note)}" for note in self.notes]
        return "".join(f"{line}\n" for line in (*self.remarks, *summary, *notes, *self.causes))

    def as_json_lines(self) -> str:
        """One JSON object for each remark, then one for the summary."""
        records: list[dict[str, object]] = []
        for remark in self.remarks:
            at = remark.blocker_position
            records.append(
                {
                    "pass": self.pass_name,
                    **remark.position._asdict(),
                    "applied": remark.applied,
                    "message": remark.message,
                    "blocker": {"op": remark.blocker, **at._asdict()} if at else None,
                }
            )
        records.append({"pass": self.pass_name, "summary": self.summary})
        if self.notes:
            records[-1]["notes"] = self.notes
        if self.causes:
            records[-1]["causes"] = [
                {**vars(cause), "position": cause.position._asdict()} for cause in self.causes
            ]
        return "".join(json.dumps(record) + "\n" for record in records)
