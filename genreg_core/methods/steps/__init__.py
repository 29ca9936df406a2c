"""Methods that move terms in and out of an unpenalized model."""
