"""numba kernels. They take bare arrays, allocate nothing and report trouble as numbers.

Every value in a kernel holds eight frequencies at once, one in each *lane*. A *slot* is the memory for one such
complex value. Start reading at `sweep`, the main loop, and at `arrays`, which describes what it is given.
"""
