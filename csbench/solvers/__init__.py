"""The numerical kernels behind the decoders. They take checked arrays and operators."""
