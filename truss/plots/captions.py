"""Words that say which response a plot shows."""

from truss.responses.response import Response


def load_case(response: Response) -> str:
    """The response's load case. A random one is solved for a unit signal, without its spectral density."""
    case = str(response.case)
    is_random = response.kind == "harmonic" and response.frame.spectral_density(case) is not None
    return f"case {case!r}, per unit signal" if is_random else f"case {case!r}"


def frequency(response: Response, index: int) -> str:
    """One of the response's frequencies, with its unit."""
    return f"{response.frequencies_hz[index]:.5g} Hz"
