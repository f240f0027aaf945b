"""Proves that a rewrite kept a function's meaning, by running both versions on terms.

A *term* is a name for a value: "element 3 of argument 0", or "what this `linalg.matmul` writes to
its element 5, given those terms". Nothing is computed but sizes, indices and conditions. Each
element of memory holds a term, so a copy only moves terms, and two programs agree if they have the
same effects and end with the same terms.

Start reading at `function`, which runs both programs along each `path`. `machine` and `memory` are
the state of one run, and `kernels` says what each op does to it. Most ops are not looked into, and
`step` describes those. The kernels for views and branches are those of the sampler.
"""
