"""The one ask/tell loop.

A strategy is deterministic, so a study resumes by replay: the strategy runs again from its start, and
the store answers its tasks until it runs out.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from designs.problems.problem import Problem
from designs.search.local import Journal, LocalSearch
from designs.search.outcomes import Outcome, Outcomes
from designs.search.study import Steps, Strategy, Study, Task
from designs.studies.executors import thread_pools
from designs.studies.result import Progress, Result, summarise, whole
from designs.studies.store import FAILURES_BEFORE_GIVING_UP, Store, StoreError


class Loop:
    """Hands out a strategy's tasks in `pending`, by position, and passes on their outcomes in that order."""

    def __init__(
        self,
        problem: Problem,
        method: str,
        strategy: Strategy,
        budget: int,
        seed: int,
        batch_size: int,
        store: Store | None,
    ) -> None:
        self.problem, self._method, self._strategy = problem, method, strategy
        self._budget, self._seed, self._batch_size, self._store = budget, seed, batch_size, store
        self._begin(self._claim(store) if store else 0)

    def ask(self) -> dict[int, Task]:
        """The tasks that await an outcome; none once the study is over."""
        while not self.pending and not self.finished:
            self._advance()
        return dict(self.pending)

    def tell(self, answers: Iterable[tuple[int, Outcome | Journal]], slow: bool = True) -> None:
        """Take outcomes, or the journals of paused searches. `slow` ones are committed at once."""
        for position, answer in answers:
            task = self.pending[position]
            if isinstance(answer, Outcome):
                self._told[position] = outcome = replace(answer, stage=self.study.stage_name)
                del self.pending[position]
                if self._store:
                    self._store.add(self._phase, position, _digest(task), outcome)
            elif self._store:
                self._store.save_journal(_digest(task), answer)
        if self._store:
            self._store.commit(urgent=slow)
        self._record_in_order()

    def journal(self, task: Task) -> Journal:
        return self._store.journal(_digest(task)) if self._store and isinstance(task, LocalSearch) else []

    def progress(self) -> Progress:
        study = self.study
        best = study.best.value if study.best else None
        return Progress(study.stage_name, whole(study.spent), study.budget, best)

    def result(self) -> Result:
        """The best so far, counting outcomes that wait for their turn and stored ones not yet replayed."""
        waiting = {position: outcome for position, (_, outcome) in self._stored.items()} | self._told
        later = [waiting[position] for position in sorted(waiting)]
        return summarise(self.study.with_outcomes(later), interrupted=not self.finished)

    def _claim(self, store: Store) -> int:
        """Check that the store is this study's, and find the phase to run."""
        store.claim(
            {
                "variables": list(self.problem.names),
                "bounds": self.problem.bounds.tolist(),
                "groups": self.problem.groups,
                "constraints": [constraint.name for constraint in self.problem.constraints],
                "fidelities": [[level.name, level.cost] for level in self.problem.fidelities],
                "fingerprint": self.problem.identity,
                "method": self._method,
                "seed": self._seed,
                "batch size": self._batch_size,
            }
        )
        budgets = store.budgets()
        if budgets and self._budget < budgets[-1]:
            raise StoreError(
                f"{store.path} belongs to a study with a budget of {budgets[-1]}; "
                f"it can be resumed or extended, but not cut to {self._budget}"
            )
        if not budgets or self._budget > budgets[-1]:
            store.add_phase(self._budget)
        return len(store.budgets()) - 1

    def _begin(self, phase: int) -> None:
        earlier = self._store.outcomes_before(phase) if self._store else []
        rng = np.random.default_rng([self._seed, phase])
        self.study = Study(self.problem, self._budget, rng, self._batch_size, earlier)
        self.pending: dict[int, Task] = {}
        self.finished = False
        self._phase, self._offset = phase, len(earlier)
        self._stored = self._store.tasks_of(phase) if self._store else {}
        self._told: dict[int, Outcome] = {}
        self._batch_start: int | None = None
        self._steps = self._run(self.study)

    def _run(self, study: Study) -> Steps:
        with study.stage(self._method.partition("(")[0]):
            yield from self._strategy.run(study)
        yield from study.conclude()

    def _advance(self) -> None:
        history, start = self.study.history, self._batch_start
        self._batch_start = len(history)
        tasks: Sequence[Task] = ()
        # One BLAS thread makes the proposals the same whatever the number of cores.
        with thread_pools().limit(limits=1):
            try:
                tasks = next(self._steps) if start is None else self._steps.send(Outcomes(history[start:]))
            except StopIteration:
                self.finished = True
        self.pending = dict(enumerate(tasks, len(history) - self._offset))
        replayed = [position for position in self.pending if position in self._stored]
        strayed = any(self._stored[position][0] != _digest(self.pending[position]) for position in replayed)
        if self._store and (strayed or (self.finished and self._stored)):
            # Another release or processor proposes other designs. Keep every outcome and go on from them.
            self._store.add_phase(self._budget)
            self._begin(self._phase + 1)
            return
        for position in replayed:
            self._told[position] = self._stored.pop(position)[1]
            del self.pending[position]
        self._record_in_order()

    def _record_in_order(self) -> None:
        history = self.study.history
        while outcome := self._told.pop(len(history) - self._offset, None):
            self.study.record([outcome])
            if len(history) == FAILURES_BEFORE_GIVING_UP and all(each.error for each in history):
                self.pending, self.finished = {}, True


def _digest(task: Task) -> str:
    x, kind = (task.start, task.allowance) if isinstance(task, LocalSearch) else (task.x, task.fidelity)
    return hashlib.blake2b(x.astype("<f8").tobytes() + repr(kind).encode(), digest_size=8).hexdigest()
