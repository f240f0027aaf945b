"""Which buffers a value may be, what reads and writes them, and which may overlap.

- `roots` traces each buffer value of a function to the allocations, arguments and globals that
  it may be, and lists their accesses.
- `summaries` condenses that into what a call does.
- `overlap` works out from a function's callers which of its roots may share memory.
- `timeline` answers "what touches this buffer between here and there" by binary search.
- `contents` cuts the life of a temporary at each full overwrite.
- `views` compares views of one buffer, and `carried` sees through loops that pass one on.
"""
