"""From a PyTorch module to linalg."""

# No code runs here, since PyTorch takes a frame in a file of this name for the user's.
from .exporter import export
from .linalg import translate

__all__ = ["export", "translate"]
