"""Which structures make two graphs alike under a kernel, and which set them apart."""

import numpy as np

from graphclue.collection import Collection
from graphclue.features.kernels.structures import Structures
from graphclue.words import clipped, number, percent

_TOLD = 2


def resemblance(graphs: Collection, structures: Structures, first: int, second: int) -> tuple[list[str], list[str]]:
    """What they share, by its part in the similarity, and where they differ, by its part in the distance."""
    both = structures.counts[[first, second]]
    columns = np.unique(both.indices)
    counts, vectors = both[:, columns].toarray(), structures.vectors[[first, second]][:, columns].toarray()
    one, other = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)

    def leading(parts: np.ndarray) -> dict[str, tuple[int, float]]:
        """A path and its reverse are two columns with one description, so their parts add up."""
        found: dict[str, tuple[int, float]] = {}
        for place in np.argsort(-parts.round(12), kind="stable")[: 2 * _TOLD + 2]:
            text = structures.describe(columns[place], first if counts[0, place] else second)
            if parts[place] > 1e-18:
                found[text] = place, found.get(text, (0, 0))[1] + parts[place] / parts.sum()
        return dict(sorted(found.items(), key=lambda item: -round(item[1][1], 9))[:_TOLD])

    def tally(place: int) -> str:
        names = (clipped(graphs.names[graph], 24) for graph in (first, second))
        return ", ".join(
            f"{number(round(count))} in {name}" for count, name in zip(counts[:, place], names, strict=True)
        )

    shared = [
        f"{text} ({tally(place)}; {percent(share)} of the similarity)"
        for text, (place, share) in leading(one * other).items()
    ]
    # A structure that is equally frequent in both differs only in its share, which would read as no difference.
    apart = np.where(counts[0] == counts[1], 0, (one - other) ** 2)
    return shared, [f"{text} ({tally(place)})" for text, (place, _) in leading(apart).items()]
