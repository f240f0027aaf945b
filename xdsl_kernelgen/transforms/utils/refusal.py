"""The one way in which a pass declines a rewrite."""

from xdsl.ir import Operation

from xdsl_kernelgen.ir.locations import name_of, position_of


class Refusal(Exception):
    """Raised while a rewrite is planned, before anything has changed. It becomes a remark.

        raise Refusal("its source escapes through {op} at {at}", call)

    `blocker` is the op in the way. In `reason`, `{op}` stands for its name and `{at}` for its
    position. `is_certain` says that the obstacle is a fact of the program, and not a limit of the
    analysis.
    """

    def __init__(
        self, reason: str, blocker: Operation | None = None, *, is_certain: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason, self.blocker, self.is_certain = reason, blocker, is_certain

    def __str__(self) -> str:
        if self.blocker is None:
            return self.reason
        at = position_of(self.blocker).short
        return self.reason.replace("{at}", at).replace("{op}", f"'{name_of(self.blocker)}'")

    @property
    def cause(self) -> str:
        """The reason without its position, so that many candidates can share it."""
        name = f"'{name_of(self.blocker)}'" if self.blocker else ""
        return self.reason.replace(" at {at}", "").replace("{op}", name)
