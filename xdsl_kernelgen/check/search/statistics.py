"""The counts of one function's trials, and the verdict if none of them found a counterexample."""

from dataclasses import dataclass, field

from xdsl_kernelgen.check.verdict import Status

DID_NOT_END = "did not end"


@dataclass
class TrialStatistics:
    usable: int = 0
    """The ordinary trials that count."""
    aliased: int = 0
    on_edges: int = 0
    sequences: int = 0
    set_aside: dict[str, list[str]] = field(default_factory=dict)
    """For each thing that BEFORE did, such as "faults", the details of each trial that did it."""
    always_undefined: set[str] | None = None
    """The outputs that were NaN or poison in every trial that counts."""
    doubt: str = ""
    """The first reason why the verdict cannot be `same`, whatever the other trials show."""
    is_out_of_time: bool = False

    @property
    def has_evidence(self) -> bool:
        return bool(self.usable or self.on_edges)

    def add_doubt(self, doubt: str) -> None:
        self.doubt = self.doubt or doubt

    def add_undefined(self, outputs: set[str]) -> None:
        known = self.always_undefined
        self.always_undefined = outputs if known is None else outputs & known

    def conclusion(self, budget: str) -> tuple[Status, str]:
        if self.doubt:
            return "inconclusive", self.doubt
        if not self.has_evidence:
            if not self.set_aside or (self.is_out_of_time and DID_NOT_END in self.set_aside):
                return "inconclusive", f"no trial fitted {budget}"
            reasons = self.set_aside.get(DID_NOT_END) or next(iter(self.set_aside.values()))
            return "inconclusive", f"no trial was usable: in BEFORE, {reasons[0]}"
        summary = _counted(self.usable, "trial")
        if self.aliased:
            summary += f", {self.aliased} with overlapping arguments"
        if self.on_edges:
            summary += f", {self.on_edges} more on edge values"
        if self.sequences:
            summary += f", {_counted(self.sequences, 'sequence')} of calls"
        if self.is_out_of_time:
            summary += f"; no more fitted {budget}"
        return "same", summary

    def caveats(self) -> list[str]:
        """The lines of the report that say what a `same` does not cover."""
        lines = [
            f"{len(reasons)} more set aside because BEFORE {heading}, first: {reasons[0]}"
            for heading, reasons in sorted(self.set_aside.items())
        ]
        undefined = sorted(self.always_undefined or ())
        return lines + [f"{output} was NaN or poison in every trial" for output in undefined]


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
