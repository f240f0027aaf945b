"""TensorFlow's types and attributes. No pass looks inside them, so they stay text."""

from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import TableDialect

_WITH_REFERENCES = "string resource variant qint8 qint16 qint32 quint8 quint16"
_REFERENCES_ONLY = """bool int4 int8 int16 int32 int64 uint4 uint8 uint16 uint32 uint64 half
bfloat16 f32 f64 complex64 complex128"""

_TYPES = " ".join(
    [_WITH_REFERENCES, *(f"{name}ref" for name in f"{_WITH_REFERENCES} {_REFERENCES_ONLY}".split())]
)
_ATTRIBUTES = "shape func placeholder tensor_proto full_type version gpu_device_metadata"

TFType = TableDialect("tf_type", attributes=lambda: opaque_classes("tf_type", _TYPES, _ATTRIBUTES))
