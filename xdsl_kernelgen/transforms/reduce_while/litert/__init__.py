"""Finds the changes after which LiteRT might run a model wrongly.

A *dynamic op* is one whose results LiteRT sizes only when it runs, such as a `tfl.range` whose
limit is an input. `WHILE` and `IF` use their *fixed mode* unless a subgraph of theirs has a dynamic
op, or a value changes its shape. That op or value may be dead, so removing it can change the mode.

The fixed mode gets some values wrong, and these are *at risk*. For example, it cannot carry a
tensor of strings around a loop. While such a value is live, all that may decide the mode stays.

`subgraph` predicts what LiteRT knows of a block, and `modes` finds the values at risk and what
decides each mode. With that, `hazards` judges a replacement, and `liveness.guards` a removal.
"""
