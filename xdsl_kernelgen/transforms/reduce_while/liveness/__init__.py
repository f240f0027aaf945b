"""Which values and ops a module needs, seen through loops, branches and calls.

Each function has a *dependence graph*. A node stands for an op, a value, or a loop value, and an
edge says that one node needs another. A node is live if a result of an entry function, or an op
with effects, reaches it. A loop value is one node for all the SSA values that hold it:

    %r:2 = scf.for %i = ... iter_args(%a = %x, %b = %y) {     return -> {%a, %r#0}
      %sum = arith.addf %a, %a                                {%a, %r#0} -> the loop, %x, %sum
      %product = arith.mulf %a, %b                            {%b, %r#1} -> the loop, %y, %product
      scf.yield %sum, %product                                %sum -> {%a, %r#0}
    }                                                         %product -> {%a, %r#0}, {%b, %r#1}
    return %r#0

The return reaches neither the second loop value nor `%product`, so both are dead.

`graph` builds the graph of a function, `guards` adds the edges that only LiteRT needs, and `solver`
marks the live nodes.
"""
