"""From a frame to the arrays that the kernels take, and from their output to a trusted answer."""
