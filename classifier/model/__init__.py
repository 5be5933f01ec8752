"""Models and the streaming scorer. `card` and `file` load no NumPy, so that reading a run starts at once."""
