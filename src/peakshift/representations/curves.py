"""Tuning and saturation curves that several senses share."""

from peakshift.runtime import Array, jnp


def hill(drive: Array, half_saturation: Array, exponent: Array) -> Array:
    """qⁿ / (qⁿ + Kⁿ), with a finite slope where the drive is 0."""
    driven = drive > 1e-150
    if isinstance(exponent, float) and exponent == 1:  # a compiled-in default needs no logarithm, the costly part
        return jnp.where(driven, drive / (abs(drive) + half_saturation), 0.0)
    log_ratio = jnp.log(jnp.where(driven, drive, 1.0) / half_saturation)
    return jnp.where(driven, 1 / (1 + jnp.exp(jnp.minimum(-exponent * log_ratio, 300.0))), 0.0)


def bell(distance: Array, width: Array) -> Array:
    """Eq. 10, with q = 1 / (2·width²)."""
    return jnp.exp(-0.5 * (distance / width) ** 2)
