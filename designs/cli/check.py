from designs.cli._console import AsJson, ModelFile, plain_warnings, print_json


def check(model: ModelFile, as_json: AsJson = False) -> None:
    """Show a model's mass and first frequencies, and name what looks wrong."""
    import truss
    from designs.files.models import load

    loaded = load(model)
    frame = loaded.frame
    quantities = [loaded.objective, loaded.pareto, *loaded.results, *loaded.constraints]
    bands = [band for quantity in quantities if quantity for band in quantity.band_hz or ()]
    with plain_warnings():
        checked = truss.check_frame(frame, band_hz=max(bands, key=lambda band: band[1], default=None))
    if as_json:
        findings = [{"kind": f.kind, "names": f.names, "message": f.message} for f in checked.findings]
        frequencies = checked.frequencies_hz.tolist()
        print_json({"total_mass": checked.total_mass, "frequencies_hz": frequencies, "findings": findings})
        return
    print(f"{frame.dimension}-D frame of {len(frame.joints):,} joints and {len(frame.members):,} members")
    print(f"total mass: {checked.total_mass:.6g}")
    print(f"first frequencies (Hz): {', '.join(f'{f:.6g}' for f in checked.frequencies_hz) or 'none'}")
    print(f"design variables: {len(loaded.design_map.variables):,}\n")
    print("\n".join(f"warning: {finding.message}" for finding in checked.findings) or "Nothing looks wrong.")
