"""Groups that share a device, an address or the like, directly or through a chain of them."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from graphclue.features.flow.ledger import amounts
from graphclue.graph import Graph
from graphclue.models.rings.ring import Candidates, Ring, edges_among
from graphclue.tables import Floats, Integers, Mask

LARGEST = 100  # A resource with more users is public, like an office's address.
_TAIL = 3  # Beyond the ordinary size, each as many users again make a group e^3 times rarer.


def shareable(graph: Graph) -> Mask:
    """Shared resources; or, where none were declared, the things that the labelled type is plainly linked to."""
    declared = np.array([kind.resource for kind in graph.types], bool)
    if not declared.any():
        names = [kind.name for kind in graph.types]
        labelled = {names[code] for code in np.unique(graph.nodes.types[~graph.labels.unknown])}
        owners = labelled or {relation.source_type for relation in graph.relations}
        paid = graph.edges.relations[~np.isnan(amounts(graph))]
        payees = {graph.relations[code].target_type for code in np.unique(paid)}
        declared = np.array([name not in owners | payees for name in names], bool)
    return declared[graph.nodes.types]


def sharing_groups(graph: Graph, node: int | None) -> Iterator[Candidates]:
    """A batch for each type of resource, and one for the chains that run through several resources."""
    is_resource = shareable(graph)
    resources = np.flatnonzero(is_resource)
    users = graph.adjacency()[resources]
    users.data *= ~is_resource[users.indices]
    users.eliminate_zeros()
    shared = (np.diff(users.indptr) >= 2) & (np.diff(users.indptr) <= LARGEST)
    resources, users = resources[shared], users[shared]
    for code in np.unique(graph.nodes.types[resources]):
        own = np.flatnonzero(graph.nodes.types[resources] == code)
        yield _candidates(graph, node, users[own], _marks(np.arange(len(own)), resources[own], graph.node_count))
    if len(resources):
        links = coo_array(users)
        joined = csr_array((links.data, (resources[links.row], links.col)), (graph.node_count, graph.node_count))
        _, chains = np.unique(connected_components(joined, directed=False)[1][resources], return_inverse=True)
        members = _marks(chains[links.row], links.col, graph.node_count)
        yield _candidates(graph, node, members, _marks(chains, resources, graph.node_count))


def _marks(rows: Integers, columns: Integers, width: int) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), (rows.max() + 1, width))


def _candidates(graph: Graph, node: int | None, members: csr_array, resources: csr_array) -> Candidates:
    """A row of each matrix is a group."""
    sizes = np.diff(members.indptr)
    log_chance = _as_large(sizes[sizes <= LARGEST], sizes, graph.without_resources.node_count)
    wanted = sizes <= LARGEST
    if node is not None:
        wanted &= (members[:, [node]] + resources[:, [node]]).toarray().ravel() > 0
    groups = np.flatnonzero(wanted)

    def ring(index: int) -> Ring:
        inside, used = (rows.indices[slice(*rows.indptr[groups[index] :][:2])] for rows in (members, resources))
        used = used[np.argsort(-graph.degrees()[used], kind="stable")]
        edges = edges_among(graph.without_resources, inside)
        return Ring("shared_resource", inside, edges, log_chance[groups[index]], tuple(used.tolist()))

    return Candidates(log_chance[groups], ring)


def _as_large(usual: Integers, sizes: Integers, nodes: int) -> Floats:
    """The log of how many groups this large to expect, if they thin out as those of two to four do, like households.

    Rings are few and larger than that, so they are left out of the fit, unless most groups are large.
    """
    two, three, four = (np.count_nonzero(usual == size) for size in (2, 3, 4))
    thinning = min((three + four + 0.2) / (two + three + 2), 0.95)
    log_chance = np.log((two + 1) / (1 - thinning)) + (sizes - 2) * np.log(thinning)
    # What a quarter of all nodes do is ordinary, however it looks.
    at_least = np.cumsum(np.bincount(usual, minlength=sizes.max() + 1)[::-1])[::-1]
    involved = np.cumsum(np.bincount(usual, usual, sizes.max() + 1)[::-1])[::-1]
    common = at_least[involved > nodes / 4]
    if len(common):
        log_chance = np.maximum(log_chance, np.log(common[-1]) - _TAIL * (sizes / len(common) - 1))
    return log_chance
