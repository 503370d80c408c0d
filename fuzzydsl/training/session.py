"""What surrounds a run, which may be long: its checkpoint, its workers, and the wait for Ctrl-C."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from fuzzydsl import files, parallel
from fuzzydsl.data.rows import Dataset
from fuzzydsl.ir.model import Model
from fuzzydsl.training import journal, remote
from fuzzydsl.training.blas import single_threaded_blas
from fuzzydsl.training.checkpoint import Checkpoint, columns_of, identity
from fuzzydsl.training.stage import Report

Result = TypeVar("Result")


class Session:
    def __init__(self, progress: Report | None, executor: Any, checkpoint: files.StrPath | None, resume: bool) -> None:
        if resume and checkpoint is None:
            raise ValueError("`resume` needs the path of a `checkpoint`")
        self.progress, self.executor, self.notes = progress, executor, list[str]()
        self.checkpoint = None if checkpoint is None else Checkpoint(checkpoint, resume, self.notes)
        self.salvage: Callable[[], Model | None] = lambda: None  # the best model so far

    def begin(self, specs: Sequence[Model], datasets: Sequence[Dataset], settings: object) -> None:
        """Says which run this is, once its data has been read."""
        if self.checkpoint:
            columns = [column for dataset in datasets for column in columns_of(dataset)]
            self.checkpoint.open(partial(identity, specs, columns, settings))

    def run(self, work: Callable[[], Result], trains_often: bool = False) -> Result:
        checkpoint = self.checkpoint
        with remote.using(self.executor) as executor, journal.filing_in(checkpoint.entries if checkpoint else None):
            if trains_often:
                executor.foresee()

            def tick() -> None:
                executor.tick()
                if checkpoint:
                    checkpoint.tick()

            try:
                with single_threaded_blas():  # here, in case the caller has set a limit of its own
                    result = parallel.watched(work, tick)
            except BaseException:
                if checkpoint and checkpoint.is_ours:  # and so the run is a long one
                    checkpoint.save()
                raise
        if checkpoint:
            checkpoint.remove()
        return result
