"""One table of edges, read by its roles and cut to the time asked for."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclue.errors import GraphclueError
from graphclue.io.cells import BLANK, Codes, Column, among, as_text, distinct, examples, matching, sample, spread
from graphclue.io.headers import group_of, known, noun_of, words_of
from graphclue.io.labelling import Claims, Values, label_values
from graphclue.io.numbers import attribute, numbers, unread
from graphclue.io.references import References, check_kinds
from graphclue.io.request import Request
from graphclue.io.roles import Roles, edge_roles, free, is_directed, is_flag
from graphclue.io.source import Clock, Log, Reading, Table
from graphclue.io.timeline import within
from graphclue.io.times import moment, times
from graphclue.tables import Floats, Mask
from graphclue.words import counted, listed, quoted
from graphclue.work import checkpoint

DEFAULT_RELATION = "link"


class Way(IntEnum):
    """What a table says of an edge's direction."""

    UNSAID = 0
    SUGGESTED = 1  # By its headers. A relation that is listed both ways throughout overrules it.
    DIRECTED = 2
    UNDIRECTED = 3


@dataclass(frozen=True, eq=False)
class EdgeRows:
    sources: References
    targets: References
    relation_names: list[str]
    relations: Codes  # Positions in `relation_names`; like `ways`, a single value if it holds for every row.
    ways: NDArray[np.int8]
    amounts: Floats | None = None
    times: Floats | None = None
    clock: Clock | None = None
    ids: Column | None = None
    labels: Values | None = None
    attributes: dict[str, Column] = field(default_factory=dict)
    names: tuple[Column | None, Column | None] = (None, None)
    # For each link_by column: its values, and whether they belong to the target rather than the source.
    links: dict[str, tuple[References, bool]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sources.rows)


def read_edges(table: Table, request: Request, log: Log, labels_elsewhere: bool) -> tuple[EdgeRows, list[Claims]]:
    """The edges, and what a fraud flag on the rows says about their ends."""
    links = [column for text in request.link_by or () if (column := table.find(text))]
    table, roles = _with_roles(table, request, links)
    checkpoint(f"reading the ids in {table.name}")
    sources, targets = (
        References.read(table, roles[end], roles.get(f"{end}_type"), request.ids_as_written)
        for end in ("source", "target")
    )
    keep = complete = (sources.rows != BLANK) & (targets.rows != BLANK)
    if not complete.all():
        _report_incomplete(table, complete, log)
    checkpoint(f"reading the times and amounts in {table.name}")
    when, clock = read_times(table, roles, request, log, complete)
    if when is not None and clock and (request.as_of or request.since):
        keep = complete & (within(when, *window(request, clock)) | np.isnan(when))
        if (left_out := int(complete.sum() - keep.sum())) > 0:
            log.notes.append(f"{table.name}: left out {counted(left_out, 'row')} dated after as_of or before since.")
    sources, targets = _with_types(table, roles, request, sources, targets, keep)

    labels, claims = None, []
    if "label" in roles and (request.label_applies_to or request.label_column or not labels_elsewhere):
        labels, claims = _flags(table, roles["label"], request, log, (sources, targets), complete, when, clock)
    else:
        roles.pop("label", None)
    if not keep.all():
        table, sources, targets = replace(table, cells=table.cells.filter(keep)), sources.take(keep), targets.take(keep)
        when, labels = (None if column is None else column[keep] for column in (when, labels))

    amounts = _amounts(table, roles, request, log)
    others = attribute_columns(
        table, roles, links, log, flagged=edge_roles(table, request, links).get("label") if labels_elsewhere else None
    )
    names, relations = _relations(table, roles, request)
    shown = roles | {f"link_by {column}": column for column in links}
    log.readings.append(Reading(table.name, "edges", len(keep), shown, others, int((~complete).sum())))
    far = {far for _, far in group_of("directed_sides")} | {"target", "dst"} | set(words_of(roles["target"]))
    far -= known("identifier") | set(words_of(roles["source"]))
    edges = EdgeRows(
        sources,
        targets,
        names,
        relations,
        _ways(table, roles, request, amounts is not None or when is not None),
        amounts,
        when,
        clock,
        ids=as_text(table[roles["id"]]) if "id" in roles else None,
        labels=labels,
        attributes={column: attribute(table, column, request.decimal) for column in others},
        names=(_column(table, roles.get("source_name")), _column(table, roles.get("target_name"))),
        links={
            column: (References.read(table, column, None, True), bool(far & set(words_of(column))))
            for column in links
            if column not in (roles["source"], roles["target"])
        },
    )
    return edges, claims


def _column(table: Table, name: str | None) -> Column | None:
    return None if name is None else as_text(table[name])


def window(request: Request, clock: Clock) -> tuple[float | None, float | None]:
    as_of = moment(request.as_of, clock, "as_of", end=True) if request.as_of else None
    since = moment(request.since, clock, "since") if request.since else None
    if as_of is not None and since is not None and since > as_of:
        raise GraphclueError(f"since ({request.since}) is later than as_of ({request.as_of}). Swap or correct them.")
    return as_of, since


def _with_roles(table: Table, request: Request, links: list[str]) -> tuple[Table, Roles]:
    ignored = [column for text in request.ignore_columns or () if (column := table.find(text))]
    if table.headed:
        table = table.without(ignored)
        roles = edge_roles(table, request, links)
    else:  # Positions decide here, and a caller may ignore a column by the part that it would play.
        roles = edge_roles(table.without(ignored), request, links)
        ignored += [roles.pop(role) for role in ignored_roles(request) if role in roles]
        table = table.without(ignored)
    for column in [roles[role] for role in ("relation", "direction") if role in roles] + free(table, roles)[:20]:
        if (
            words_of(column) == ("type",)
            and among(distinct(table[column])[1], ["directed", "undirected", "mutual"]).all()
        ):
            roles = {role: other for role, other in roles.items() if other != column} | {"direction": column}
            return table, edge_roles(replace(table, roles=roles), request, links)
    return table, roles


def ignored_roles(request: Request) -> set[str]:
    parts = {"amount": known("amount", "weak_amount"), "time": known("time")}
    return {role for role, words in parts.items() if words & {text.lower() for text in request.ignore_columns or ()}}


def _report_incomplete(table: Table, complete: Mask, log: Log) -> None:
    columns = [as_text(column).fill_null("") for column in table.cells.filter(~complete).columns[:6]]
    rows = pc.binary_join_element_wise(*columns, ",")
    log.notes.append(f"{table.name}: skipped {counted(len(rows), 'row')} with a blank end ({examples(rows, 2)}).")


def read_times(
    table: Table, roles: Roles, request: Request, log: Log, used: Mask
) -> tuple[Floats | None, Clock | None]:
    if "time" not in roles:
        return None, None
    values, clock = times(table, roles["time"], request.day_first, roles.get("time_of_day"))
    _check(table, roles["time"], np.where(used, values, 0), "time", log)
    return (None, None) if np.isnan(values).all() else (values, clock)


def _amounts(table: Table, roles: Roles, request: Request, log: Log) -> Floats | None:
    if "amount" not in roles:
        return None
    values = numbers(table, roles["amount"], request.decimal)
    _check(table, roles["amount"], values, "amount", log)
    signs = pc.struct_field(pc.extract_regex(sample(table[roles["amount"]]), r"(?P<sign>\p{Sc})"), "sign").drop_null()
    if len(pc.unique(signs)) > 1:
        log.notes.append(f"The {table.where(roles['amount'])} mixes {examples(signs)}, which are added unconverted.")
    return None if np.isnan(values).all() else values


def _check(table: Table, column: str, values: Floats, role: str, log: Log) -> None:
    if len(failed := unread(table[column], values)) * 2 > len(values) - table[column].null_count:
        raise GraphclueError(
            f"The {table.where(column)} should hold each row's {role}, but it has {examples(failed)}. Name another "
            f"with {role}_column, or leave it out with ignore_columns."
        )
    if len(failed):
        log.notes.append(
            f"{table.name}: kept {counted(len(failed), 'row')} with an unreadable {role} ({examples(failed)})."
        )


def attribute_columns(table: Table, roles: Roles, links: list[str], log: Log, flagged: str | None = None) -> list[str]:
    """The remaining columns, less any that would give the label away."""
    rest = free(table, roles, links)
    if telling := [column for column in rest if column == flagged or is_flag(column)]:
        log.notes.append(f"{table.name}: left out {listed(map(quoted, telling))}, so that no label becomes a feature.")
    return [column for column in rest if column not in telling]


def _with_types(
    table: Table, roles: Roles, request: Request, sources: References, targets: References, keep: Mask
) -> tuple[References, References]:
    ends = [
        replace(end, types=pa.repeat(name, len(end.ids))) if name else _by_prefix(end)
        for end, name in ((sources, request.source_type), (targets, request.target_type))
    ]
    headers = [roles["source"], roles["target"]]
    nouns = [noun_of(header) if table.headed and not table.roles else "" for header in headers]
    if not any(end.types.null_count for end in ends):
        return ends[0], ends[1]
    if not all(nouns):
        nouns = [nouns[0] or nouns[1] or request.source_type or request.target_type or ""] * 2
    elif nouns[0] != nouns[1] and not all(known("entity", "resource") & set(noun.split("_")) for noun in nouns):
        links = {table.find(text) for text in request.link_by or ()}
        if len(shared := ends[0].take(keep).overlaps(ends[1].take(keep))) and not links & set(headers):
            raise GraphclueError(
                f"In {table.name}, {examples(shared)} appear under both {quoted(headers[0])} and {quoted(headers[1])}. "
                "Give source_type and target_type: the same word if such an id is one node, and two words if it is two."
            )
    return replace(ends[0], noun=nouns[0]), replace(ends[1], noun=nouns[1])


def _by_prefix(end: References) -> References:
    """Biomedical graphs write each id as Type::id."""
    prefix = r"^(?P<type>[A-Z][A-Za-z ]{2,}[g-z][A-Za-z ]*|[A-Z][a-z]*[g-z][A-Za-z ]*)::"
    if not len(end.ids) or not matching(end.ids[:1], prefix).all() or not matching(end.ids, prefix).all():
        return end
    return end.typed(pc.struct_field(pc.extract_regex(end.ids, prefix), "type"))


def _flags(
    table: Table,
    column: str,
    request: Request,
    log: Log,
    ends: tuple[References, References],
    complete: Mask,
    when: Floats | None,
    clock: Clock | None,
) -> tuple[Values | None, list[Claims]]:
    if (side := request.label_applies_to) is None:
        raise GraphclueError(
            f"The {table.where(column)} marks rows as fraud, and marking both ends would accuse the victims. Give "
            'label_applies_to: "source", "target", "both", or "edge" to label the transactions themselves. Or leave '
            "the column out with ignore_columns."
        )
    values = label_values(table, column, request.fraud_value, log)
    if side == "edge":
        return values, []
    marked = {"source": ends[:1], "target": ends[1:], "both": ends}[side]
    dates = None if when is None else when[complete]
    return None, [Claims(end.take(complete), values[complete], dates, clock, from_edges=True) for end in marked]


def _relations(table: Table, roles: Roles, request: Request) -> tuple[list[str], Codes]:
    default = request.relation or DEFAULT_RELATION
    if "relation" not in roles:
        return [default], np.zeros(1, np.int32)
    codes, names = distinct(table[roles["relation"]])
    check_kinds(len(names), table.where(roles["relation"]), "relations")
    return [default, *names.to_pylist()], codes + 1


def _ways(table: Table, roles: Roles, request: Request, has_quantities: bool) -> NDArray[np.int8]:
    stated = table.directed if request.directed is None else request.directed
    if "direction" in roles and request.directed is None:
        codes, words = distinct(table[roles["direction"]])
        ways = np.where(among(words, ["directed"]), Way.DIRECTED, Way.UNDIRECTED).astype(np.int8)
        return spread(ways, codes, Way.UNDIRECTED if stated is False else Way.DIRECTED)
    if stated is not None:
        way = Way.DIRECTED if stated else Way.UNDIRECTED
    elif has_quantities or (table.headed and is_directed(roles["source"], roles["target"])):
        way = Way.SUGGESTED
    else:
        way = Way.UNSAID
    return np.array([way], np.int8)
