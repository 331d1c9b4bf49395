"""Random streams named by their purpose, so that no result depends on the order of work."""

import hashlib


def derive_seed(seed: int, trial: int, purpose: str) -> int:
    """A seed below 2³², which every library accepts."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{trial}/{purpose}".encode()).digest()[:4])
