"""Which loop values always equal another, and which never change. This is value numbering.

    %r:3 = scf.for ... iter_args(%a = %x, %b = %x, %k = %y) {     %a = phi(%x, %a1)
      %a1 = arith.addi %a, %k                                     %b = phi(%x, %b1)
      %b1 = arith.addi %b, %k                                     %k = phi(%y, %k)
      scf.yield %a1, %b1, %k
    }

All that could be equal is taken to be, and values are told apart only when the program forces it.
Nothing forces `%a` and `%b` apart, or `%k` and `%y`.

`graph` makes nodes for the `instances` of each function and gives them their `labels`, and
`congruence` numbers them. `replacements` then decides which value takes the place of which, and
`substitute` makes those edits. A loop value that has been replaced is dead, so `liveness` drops it.
"""
