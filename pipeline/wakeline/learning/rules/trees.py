"""A pruned tree for one channel, with an action at each leaf.

Each moment is labelled with how well each action of a small repertoire explains it, and scikit-learn grows a tree on
those labels. Pruning, thresholds and the actions' settings then follow the true loss, and the leaves' actions are the
next round's repertoire.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from wakeline.compiled import Bools, Floats, Ints
from wakeline.learning.rules.repertoire import Channel, plainest
from wakeline.runtime.actions.rules.features import CYCLE_S, FEATURES, SITUATION
from wakeline.runtime.actions.rules.situations import POSITION_COUNT

# A column from here on is 1 in one of the positions, and 0 in the others.
FIRST_POSITION = SITUATION
_BLUR = {"m": 25.0, "deg": 1.5, "mps": 3.0, "dps": 1.0, "s": 0.3}
_SLIGHT_LOSS = 0.1  # a channel that one rule flies better than this is priced as if it did not
_NO_LEADER = 1e6  # as a range or an angle
_ROUNDS = 3
_GROWN_LEAVES = 24
_REPERTOIRE = 6
_LEAST_ROWS = 6
_FITS = 0.15  # a loss of this much more than the best action's explains a moment e times less well


@dataclass(frozen=True)
class Node:
    action: int = -1  # at a leaf
    column: int = -1
    threshold: float = 0.0
    sides: tuple["Node", ...] = ()  # under the threshold, and over it

    def leaves(self, table: Floats, rows: Ints) -> Iterator[tuple["Node", Ints]]:
        if not self.sides:
            yield self, rows
        for side, part in zip(self.sides, self.parted(table, rows), strict=False):
            yield from side.leaves(table, part)

    def parted(self, table: Floats, rows: Ints) -> tuple[Ints, Ints]:
        over = table[rows, self.column] > self.threshold
        return rows[~over], rows[over]

    def decide(self, table: Floats, rows: Ints) -> Ints:
        chosen = np.empty(len(table), dtype=np.int64)
        for leaf, part in self.leaves(table, rows):
            chosen[part] = leaf.action
        return chosen[rows]

    @property
    def size(self) -> int:
        return sum(side.size for side in self.sides) or 1


@dataclass(frozen=True)
class Tree:
    root: Node
    actions: Floats
    loss: float
    price: float  # of a leaf, in loss


def table_of(percepts: Floats) -> Floats:
    """Return what a tree may split on: the features, and then the positions.

    The features are blurred a little. A split between a turn of 0 and of 0.01°/s would fit, but could not be flown.
    """
    blur = np.array([_BLUR[name.rpartition("_")[2]] for name in FEATURES])
    features = np.nan_to_num(percepts[:, :FIRST_POSITION], nan=_NO_LEADER)
    seen = features + blur * np.random.default_rng(0).uniform(-1, 1, (len(percepts), len(blur)))
    positions = percepts[:, SITUATION, None] % POSITION_COUNT == np.arange(POSITION_COUNT)
    return np.asfortranarray(np.column_stack([seen, positions]))


class Grower:
    def __init__(self, channel: Channel, most_leaves: int) -> None:
        self.channel, self.table = channel, table_of(channel.cycles.percepts)
        self.rows, self._most_leaves = np.arange(len(self.table)), most_leaves
        self._fitted: dict[bytes, Floats] = {}
        self._library = channel.library()
        self._library_losses = channel.losses(self._library, self.rows)
        self.stump = self._settled(Node(0), self._library[:0], (), 1e-4 * len(self.rows))

    def grown(self, columns: Sequence[int], asked: Sequence[tuple[float, float]]) -> list[Tree]:
        """Return a tree for each rising price of a leaf: a share of one rule's loss, or some seconds of it."""
        worth = max(self.stump.loss, _SLIGHT_LOSS * len(self.rows))
        prices = [worth * max(share, seconds / (CYCLE_S * len(self.rows))) for share, seconds in asked]
        best = latest = replace(self.stump, price=prices[0])
        for _ in range(_ROUNDS if self.stump.loss > 1.5 * prices[0] else 0):
            root = _copied(self._fit(latest, columns).tree_, 0, columns)
            latest = self._settled(root, latest.actions, columns, prices[0])
            if _cost(latest) < _cost(best) - prices[0] / 4:
                best = latest
            elif best.root.sides:
                break
        trees = [best]
        for price in prices[1:]:
            trees.append(
                self._settled(trees[-1].root, trees[-1].actions, columns, price) if trees[-1].root.sides else best
            )
        return trees

    def _fit(self, tree: Tree, columns: Sequence[int]) -> Any:
        from sklearn.tree import DecisionTreeRegressor

        losses = self.channel.losses(tree.actions, self.rows)
        for _ in range(max(_REPERTOIRE - len(tree.actions), 1)):
            least = losses.min(axis=1, keepdims=True)
            gains = np.maximum(least - self._library_losses, 0.0).sum(axis=0)
            losses = np.column_stack([losses, self._library_losses[:, np.argmax(gains)]])
        labels = np.exp((losses.min(axis=1, keepdims=True) - losses) / _FITS)
        model = DecisionTreeRegressor(max_leaf_nodes=_GROWN_LEAVES, min_samples_leaf=_LEAST_ROWS, random_state=0)
        return model.fit(self.table[:, columns], labels)

    def _settled(self, root: Node, known: Floats, columns: Sequence[int], price: float) -> Tree:
        """Prune the tree, and fit its actions and its splits to each other."""
        actions, losses = np.concatenate([self._library, known]), self._library_losses
        if len(known):
            losses = np.column_stack([losses, self.channel.losses(known, self.rows)])
        root = self._pruned(root, self.rows, losses, price / 2)[0]
        for _ in range(2):
            root, actions, losses = self._refitted(root, actions, price)
            root = self._resplit(root, self.rows, losses, columns, price)
            root = self._pruned(root, self.rows, losses, price)[0]
        while root.size > self._most_leaves:
            price *= 1.3
            root = self._pruned(root, self.rows, losses, price)[0]
        root, actions, losses = self._refitted(root, actions, price)
        return Tree(root, actions, float(losses[self.rows, root.decide(self.table, self.rows)].sum()), price)

    def _pruned(self, node: Node, rows: Ints, losses: Floats, price: float) -> tuple[Node, float, Floats]:
        """Return the cheapest subtree with the best action at each leaf, its cost, and each action's total loss."""
        below = [
            self._pruned(side, part, losses, price)
            for side, part in zip(node.sides, node.parted(self.table, rows), strict=False)
        ]
        totals = below[0][2] + below[1][2] if below else losses[rows].sum(axis=0)
        leaf = Node(plainest(totals, price / 10))
        if below and (cost := below[0][1] + below[1][1]) < totals[leaf.action] + price:
            return replace(node, sides=(below[0][0], below[1][0])), cost, totals
        return leaf, totals[leaf.action] + price, totals

    def _refitted(self, root: Node, actions: Floats, price: float) -> tuple[Node, Floats, Floats]:
        """Fit each action in use to its rows, and merge any two that one can stand for."""
        chosen = root.decide(self.table, self.rows)
        used, chosen = np.unique(chosen, return_inverse=True)
        actions = np.array([self._fitted_to(chosen == new, actions[old]) for new, old in enumerate(used)])
        losses = self.channel.losses(actions, self.rows)
        totals = np.array([losses[chosen == new].sum(axis=0) for new in range(len(used))])
        stands_for = np.arange(len(used))
        for one, other in combinations(range(len(used)), 2):
            if stands_for[one] == one and stands_for[other] == other:
                kept, gone = min((one, other), (other, one), key=lambda pair: (totals[one] + totals[other])[pair[0]])
                if totals[gone, kept] - totals[gone, gone] < price / 2:
                    totals[kept] += totals[gone]
                    stands_for[stands_for == gone] = kept
        kept_ones, places = np.unique(stands_for, return_inverse=True)
        return (
            _renumbered(root, dict(zip(used.tolist(), places.tolist(), strict=True))),
            actions[kept_ones],
            losses[:, kept_ones],
        )

    def _fitted_to(self, chosen: Bools, action: Floats) -> Floats:
        """Most leaves stay as they were from one round, price or set of features to the next."""
        key = action.tobytes() + np.packbits(chosen).tobytes()
        if key not in self._fitted:
            self._fitted[key] = self.channel.fitted(action, np.flatnonzero(chosen))
        return self._fitted[key]

    def _resplit(self, node: Node, rows: Ints, losses: Floats, columns: Sequence[int], price: float) -> Node:
        """Give each node, from the top down, the split that best shares its rows between the subtrees that it has."""
        if not node.sides or len(rows) < 2 * _LEAST_ROWS:
            return node
        under, over = (losses[rows, side.decide(self.table, rows)] for side in node.sides)
        saving = over - under
        best = saving[self.table[rows, node.column] <= node.threshold].sum()
        tried = np.array([node.column, *columns])
        values = self.table.T[np.ix_(tried, rows)]
        order = np.argsort(values)
        values, saved = np.take_along_axis(values, order, 1), np.cumsum(saving[order], axis=1)[:, :-1]
        saved[values[:, 1:] == values[:, :-1]] = -np.inf
        for place, (column, most) in enumerate(zip(tried.tolist(), saved.max(axis=1).tolist(), strict=True)):
            if most > best + (0.0 if column == node.column else price / 4):
                best, near = most, np.flatnonzero(saved[place] >= most - price / 100)
                middle = near[len(near) // 2]
                node = replace(node, column=column, threshold=float(values[place, middle : middle + 2].mean()))
        parts = node.parted(self.table, rows)
        return replace(
            node,
            sides=tuple(self._resplit(*pair, losses, columns, price) for pair in zip(node.sides, parts, strict=True)),
        )


def _cost(tree: Tree) -> float:
    return tree.loss + tree.price * tree.root.size


def _copied(fitted: Any, place: int, columns: Sequence[int]) -> Node:
    if fitted.children_left[place] < 0:
        return Node(0)
    sides = tuple(_copied(fitted, side[place], columns) for side in (fitted.children_left, fitted.children_right))
    return Node(-1, columns[fitted.feature[place]], float(fitted.threshold[place]), sides)


def _renumbered(node: Node, places: dict[int, int]) -> Node:
    if node.sides:
        return replace(node, sides=tuple(_renumbered(side, places) for side in node.sides))
    return Node(places.get(node.action, 0))
