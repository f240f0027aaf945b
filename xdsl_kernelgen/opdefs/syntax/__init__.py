"""Custom op syntax as data: one template both reads and writes an op. See `form.Form`."""
