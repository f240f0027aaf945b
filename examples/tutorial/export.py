"""Print the tutorial's model as StableHLO."""

import jax
import jax.numpy as jnp


def layer(x, weights):
    layout = ("NHWC", "HWIO", "NHWC")
    y = jax.lax.conv_general_dilated(x, weights, (1, 1), "SAME", dimension_numbers=layout)
    return jax.nn.relu(y)


def net(image, w1, w2, w3):
    a = layer(image, w1)
    b = layer(a, w2)
    c = layer(jnp.concatenate([a, b], axis=-1), w3)
    return c.mean(axis=(1, 2))


shapes = [(1, 128, 128, 3), (3, 3, 3, 8), (3, 3, 8, 8), (3, 3, 16, 4)]
inputs = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
# JAX calls every entry point @main, which is the name that the C program needs for its own.
print(jax.jit(net).lower(*inputs).as_text().replace("@main", "@net"))
