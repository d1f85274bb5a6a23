"""The exact back end: from a frame to the arrays that the kernels take, and from their output to a trusted answer.

A `Snapshot` of a frame is cut into a `Mesh`. `assemble` writes its equations, which a `System` orders and hands to
the `kernels`. A `Solver` chooses among systems until rounding errors are small enough. On top of it stand `sums`
for measures, `fields` for responses and `modes`. docs/theory.md works an example of two members.
"""
