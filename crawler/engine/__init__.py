"""The coordinator, which owns the run, and the workers, which own the network."""
