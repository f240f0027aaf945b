"""Which values and ops a module needs, seen through loops, branches and calls.

`scope` describes the loops and branches, `calls` finds the functions and who calls them, `graph`
says what each value of a function needs, and `solver` follows those needs from the results and
effects of the module, once for each way in which a function is reached. `litert` holds the needs
that only that runtime has.
"""
