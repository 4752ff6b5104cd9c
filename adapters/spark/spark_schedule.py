"""Lays the steps of many cases over one run of micro-batches.

A Spark query has one watermark, so it climbs through the watermarks of all the cases in turn. Each
step is played while the watermark stands where its own case has it, one step of a case in a batch.
"""

from collections import Counter
from dataclasses import dataclass, field

NO_WATERMARK = -(10**15)
END_OF_TIME = 10**15


@dataclass
class Batch:
    watermark: int  # What its rows meet.
    steps: dict[int, int] = field(default_factory=dict)  # By case.


def schedule(watermarks: list[list[int]]) -> list[Batch]:
    """`watermarks` has, for each case, its watermark after each step.

    A case gets one step more than it has, after which nothing that comes out is its own.
    """
    batches: dict[tuple[int, int], Batch] = {}
    for case, after in enumerate(watermarks):
        played: Counter[int] = Counter()
        for step, met in enumerate([NO_WATERMARK, *after]):
            batches.setdefault((met, played[met]), Batch(met)).steps[case] = step
            played[met] += 1
    ordered = [batches[place] for place in sorted(batches)]
    # Spark takes a batch to learn of a watermark, so the first cannot be followed by a new one.
    moves_at_once = len(ordered) > 1 and ordered[1].watermark != NO_WATERMARK
    return [Batch(NO_WATERMARK), *ordered] if moves_at_once else ordered
