"""The kernels that find natural modes. They build on `kernels`, whose formulas they run in real arithmetic.

`pencil` factorises the undamped equations at eight values of ω² and multiplies by them. `polish` iterates from there
to the nearest modes, `brackets` keeps what the counts have proved, and `search` is the loop over all three.
"""
