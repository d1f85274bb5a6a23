"""Quieten a 3-D boom within limits on its mass and sag, and then make that design tolerate being built."""

import designs


def main(bays=10, budget=3000, robust_budget=9600, samples=32):
    """Search twice, print both designs' levels, and save the second as robust_boom.toml."""
    model = designs.space_boom_model(bays).replace(tolerance={"joints": 0.01})
    problem = model.problem()
    nominal = designs.minimize(problem, method="gradient", budget=budget)

    # The second search starts from the first one's answer, and minimises the mean over builds to ±10 mm.
    tolerant = problem.robust("mean", samples, start=nominal.x)
    robust = designs.minimize(tolerant, method="gradient", budget=robust_budget)

    for name, result in (("nominal", nominal), ("robust", robust)):
        spread = result.checks["spread"]
        print(f"{name}: {spread.nominal:.1f} dB as drawn, 95 % of builds below {spread.percentile(95):.1f} dB")
    designs.save(model.at(robust.x), "robust_boom.toml")
    return nominal, robust


if __name__ == "__main__":
    main()
