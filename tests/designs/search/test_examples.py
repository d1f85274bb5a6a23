import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"

# Random search reaches a median of -24 dB in 1,000 evaluations.


def test_the_boom_is_quietened():
    result = runpy.run_path(str(EXAMPLES / "optimise_boom.py"))["main"](budget=800)
    assert result.fun < -40


def test_intervening_variables_beat_sampling():
    main = runpy.run_path(str(EXAMPLES / "optimise_on_intervening_variables.py"))["main"]
    best_sample, result = main(samples=200, budget=400)
    assert result.fun < min(best_sample, -24)
