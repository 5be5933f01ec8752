"""The parts of the `markup` kernels. They are imported only to be compiled."""
