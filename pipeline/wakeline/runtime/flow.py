"""How the steps of a controller lead to each other, by links and by branches."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from wakeline.runtime.steps import Step


class Flow:
    """Steps are known by their places in the list."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps, self.numbers = steps, {step.id: number for number, step in enumerate(steps)}
        self.before: list[list[int]] = [[self.numbers[name] for name in step.after] for step in steps]
        self.after: list[list[int]] = [[] for _ in steps]
        self.named: set[int] = set()  # by a branch
        for number, step in enumerate(steps):
            for branch in step.next:
                self.named.add(self.numbers[branch.to])
                self.before[self.numbers[branch.to]].append(number)
        for number, earlier in enumerate(self.before):
            for each in earlier:
                self.after[each].append(number)

    @cached_property
    def dormant(self) -> set[int]:
        """The steps that wait for a branch to name them. A loop that nothing leads into begins at its first step."""
        if not self.named:
            return set()
        at_once = [n for n, step in enumerate(self.steps) if not (self.before[n] or step.when)]
        reached, dormant = set(_reached(at_once, self.after)), set()
        for number, step in enumerate(self.steps):
            if number not in reached:
                reached.update(_reached([number], self.after))
            elif number in self.named and not step.after:
                dormant.add(number)
        return dormant

    def leading_to(self, number: int) -> list[int]:
        """Return the steps from which this one can be reached, the nearest first."""
        return _reached(self.before[number], self.before)

    def following(self, number: int) -> list[int]:
        """Return the steps that can be reached from this one, the nearest first."""
        return _reached(self.after[number], self.after)

    def routines(self) -> list[list[int]]:
        """Return each step that steers and opens a routine, followed by the steering steps that it leads to."""
        routines, taken = [], set[int]()
        for number, step in enumerate(self.steps):
            if step.takes_helm and not step.after and number not in self.dormant and number not in taken:
                later = sorted(set(self.following(number)) - taken - {number})
                routines.append([number, *(each for each in later if self.steps[each].takes_helm)])
                taken.update(routines[-1])
        return routines


def _reached(starts: Iterable[int], onward: Sequence[Sequence[int]]) -> list[int]:
    """Search breadth first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for number in found:
        for each in onward[number]:
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found
