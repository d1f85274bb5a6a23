"""Move the boom's 18 inner joints to quieten its end, and see what each stage gains."""

import designs


def main(budget=None):
    """Print each stage's best, and return the result."""
    problem = designs.boom_problem()
    result = designs.minimize(problem, budget=budget, seed=0)
    for stage in result.stages:
        print(f"{stage.name:16} {stage.evaluations:6} evaluations {stage.best:7.1f} dB")
    spread = designs.tolerance_spread(problem, result.x, tolerance=0.01, samples=200)
    print(f"Built to within 10 mm, 95 % of booms reach {spread.percentile(95):.1f} dB")
    return result


if __name__ == "__main__":
    main()
