"""Which column plays which part: from the caller's arguments, then the format, then headers and values."""

from collections.abc import Collection, Sequence

import pyarrow.compute as pc

from graphclue.errors import GraphclueError
from graphclue.io.cells import among, distinct, matching, sample
from graphclue.io.headers import group_of, known, words_of
from graphclue.io.request import Request
from graphclue.io.source import Table
from graphclue.io.times import TIME_OF_DAY, looks_dated
from graphclue.words import listed, quoted

Roles = dict[str, str]
_NUMBER = r"^[-+(]?\D{0,4}[\d.,' ]*\d([eE][-+]?\d+)?\s?[^\w\s]?$"
_PLAIN_NUMBER = r"^[-+]?\d+([.,]\d+)?$"
_ID_WORDS = ("identifier", "entity", "resource", "name")


def free(table: Table, roles: Roles, taken: Collection[str] = ()) -> list[str]:
    return [column for column in table.columns if column not in roles.values() and column not in taken]


def edge_roles(table: Table, request: Request, links: Collection[str] = ()) -> Roles:
    """`links` are the columns named by link_by, which play another part only if nothing else can."""
    given = {role: getattr(request, f"{role}_column") for role in ("source", "target", "amount", "time", "relation")}
    roles = {role: table.require(text, f"{role}_column") for role, text in given.items() if text is not None}
    if request.label_column and (column := table.find(request.label_column)):
        roles["label"] = column
    if len(set(roles.values())) < len(roles):
        raise GraphclueError(f"One column of {table.name} was named for two parts. Give each argument its own column.")
    roles = {role: column for role, column in table.roles.items() if column not in roles.values()} | roles
    if not table.headed:
        return _by_position(table, roles, links)
    _guess(roles, "label", label_column(table, free(table, roles, links)))
    _guess(roles, "time", time_column(table, free(table, roles, links)))
    if "time" in roles:
        _split_time(table, roles)
    if "amount" not in roles:
        _guess(roles, "amount", _amount_column(table, free(table, roles, links)))
    for groups in (("relation",), ("type",), ("label_column",)):
        named = [c for c in free(table, roles, links) if _only(c, groups, ("relation", "type", "event", "name"))]
        _guess(
            roles,
            "relation",
            next((c for c in named if not _mostly(table, c, _PLAIN_NUMBER) or groups != ("label_column",)), None),
        )
    if "source" not in roles or "target" not in roles:
        roles["source"], roles["target"] = _ends(table, roles, links)
    for end in ("source", "target"):
        side = {end, *words_of(roles[end])} & known("plain_sides") | {"from" if end == "source" else "to"}
        sided = [column for column in free(table, roles, links) if side & set(words_of(column))]
        _guess(roles, f"{end}_type", next((c for c in sided if _only(c, ["type"], ["identifier"], side)), None))
        side = set(words_of(roles[end])) - known("identifier")
        named = [c for c in free(table, roles, links) if set(words_of(c)) - side == {"name"} and len(words_of(c)) > 1]
        _guess(roles, f"{end}_name", next(iter(named), None))
    ids = [c for c in free(table, roles, links) if _only(c, ("identifier", "reference"), ["event"]) or c == "#"]
    _guess(roles, "id", min(ids, key=lambda column: column == "unnamed", default=None))
    return roles


def node_roles(table: Table, request: Request, of_labels: bool = False) -> Roles:
    """For a table with a row per node: a node file, or else a file `of_labels`."""
    roles = {"id": table.require(request.id_column, "id_column")} if request.id_column else {}
    if request.label_column and (column := table.find(request.label_column)):
        roles["label"] = column
    roles = {role: column for role, column in table.roles.items() if column not in roles.values()} | roles
    if "id" not in roles:
        roles["id"] = _id_column(table, free(table, roles))
    _guess(roles, "label", label_column(table, free(table, roles)))
    _guess(roles, "type", next((c for c in free(table, roles) if _only(c, ["type"], ["identifier"], ["entity"])), None))
    if of_labels:
        if "label" not in roles:
            _guess(roles, "label", _unnamed_label_column(table, free(table, roles)))
        _guess(roles, "time", time_column(table, free(table, roles)))
        return roles
    about_label = known("fraud_column", "label_column") | {"labelled", "labeled", "reported"}
    _guess(roles, "time", time_column(table, [c for c in free(table, roles) if about_label & set(words_of(c))]))
    for groups in (["name"], ["label_column"]):
        named = (c for c in free(table, roles) if _only(c, groups, ("entity", "identifier"), ("full", "display")))
        _guess(roles, "name", next((c for c in named if groups == ["name"] or words_of(c) == ("label",)), None))
    return roles


def _guess(roles: Roles, role: str, column: str | None) -> None:
    if column is not None:
        roles.setdefault(role, column)


def _only(column: str, groups: Sequence[str], beside: Sequence[str] = (), also: Collection[str] = ()) -> bool:
    """Whether the header has a word from `groups`, and otherwise only words from `beside` and `also`."""
    words = set(words_of(column))
    return bool(words & known(*groups)) and words <= known(*groups, *beside).union(also)


def _mostly(table: Table, column: str, pattern: str) -> bool:
    return bool(len(some := sample(table[column], 200)) and matching(some, pattern).mean() >= 0.5)


def _ask(table: Table, what: str, choices: Sequence[str], arguments: str) -> GraphclueError:
    options = listed(map(quoted, choices), 30, last="or")
    return GraphclueError(f"It is not clear which column of {table.name} holds {what}: {options}. Give {arguments}.")


def _ranked(columns: Sequence[str], group: str, unless: frozenset[str]) -> list[str]:
    """The columns that have a word of the group's first tier to match, and the fewest other words."""
    for tier in group_of(group):
        if found := [c for c in columns if set(tier) & set(words_of(c)) and not unless & set(words_of(c))]:
            return [column for column in found if len(words_of(column)) == min(len(words_of(c)) for c in found)]
    return []


def _amount_column(table: Table, columns: Sequence[str]) -> str | None:
    if len(named := _ranked(columns, "amount", known("not_amount"))) > 1:
        if not all(table[column].equals(table[named[0]]) for column in named):
            raise _ask(table, "the amount", named, "amount_column")
    weak = (c for c in columns if _only(c, ["weak_amount"], ["event"]) and _mostly(table, c, _NUMBER))
    return next(iter(named), None) or next(weak, None)


def time_column(table: Table, columns: Sequence[str]) -> str | None:
    columns = [column for column in columns if not known("not_time") & set(words_of(column))]
    readable = f"{_PLAIN_NUMBER}|{TIME_OF_DAY}"
    for column in _ranked(columns, "time", known("amount", "identifier", "type")):
        if _only(column, ["time"], ["event"]) or looks_dated(table[column]) or _mostly(table, column, readable):
            return column
    ids = known("identifier", "reference", "entity", "directed_sides", "plain_sides")
    return next(
        (c for c in columns[:50] if not (table.headed and ids & set(words_of(c))) and looks_dated(table[c])), None
    )


def _split_time(table: Table, roles: Roles) -> None:
    """A date and a time of day may stand in two columns."""
    clocks = [
        c for c in free(table, roles) if _only(c, ["time"], ["event"], ["uhrzeit"]) and _mostly(table, c, TIME_OF_DAY)
    ]
    if clocks and not _mostly(table, roles["time"], ":"):
        roles["time_of_day"] = clocks[0]


def is_flag(column: str) -> bool:
    """Whether the header says that the column marks fraud."""
    words = set(words_of(column))
    return bool(words & known("fraud_column")) and not words & known("not_label", "time", "amount")


def label_column(table: Table, columns: Sequence[str]) -> str | None:
    if flagged := [column for column in columns if is_flag(column) and len(sample(table[column])) <= 10]:
        return min(flagged, key=lambda column: len(set(words_of(column)) - known("filler")))
    named = (column for column in columns if _only(column, ["label_column"], ["filler"]))
    return next((column for column in named if _holds_labels(table, column)), None)


def _holds_labels(table: Table, column: str) -> bool:
    some = sample(table[column])
    if not 0 < len(some) <= 4:
        return False
    words = among(some, known("values.fraud", "values.legit", "values.unknown", "values.missing"))
    figures = matching(some, r"^[-+]?[012](\.0)?$")
    # Graph formats put names under "label", and three nodes may well be named 0, 1 and 2.
    return bool(((words | figures).all() and (len(some) < len(table) or words.all())) or among(some, ["fraud"]).any())


def _unnamed_label_column(table: Table, columns: Sequence[str]) -> str | None:
    """In a file of labels. None means that it simply lists fraudsters, perhaps with notes on each."""
    named = known("label_column", "weak_label_column", "legit_column")
    likely = [
        c for c in columns if (named & set(words_of(c)) and len(sample(table[c])) <= 10) or _holds_labels(table, c)
    ]
    if not likely and not table.headed:
        likely = [c for c in columns if len(sample(table[c])) <= 3 and not looks_dated(table[c])][:1]
    if len(likely) > 1:
        raise _ask(table, "the label", likely, "label_column")
    scores = [c for c in columns if known("fraud_column") & set(words_of(c)) and _mostly(table, c, _PLAIN_NUMBER)]
    two_valued = [c for c in columns if len(sample(table[c])) == 2 < len(table) / 2 and not looks_dated(table[c])]
    notes = known("not_label", "name", "time") | {"note", "notes", "comment", "source"}
    unclear = [c for c in scores + two_valued if c in scores or not notes & set(words_of(c))]
    if not likely and unclear and not known("time") & set(words_of(unclear[0])):
        raise _ask(table, "the label, if any", unclear, "label_column, or ignore_columns if every row is a fraudster")
    return next(iter(likely), None)


def _id_column(table: Table, columns: Sequence[str]) -> str:
    if not columns:
        raise GraphclueError(f"{table.name} has no column of node ids. Give id_column.")
    for groups, beside in ((["identifier"], ()), (("identifier", "entity"), ("fraud_column", "filler"))):
        found = [c for c in columns if table.headed and _only(c, groups, beside) and words_of(c) != ("index",)]
        if found and (len(found) == 1 or found[0] == columns[0] or beside == ()):
            return min(found, key=lambda column: words_of(column) != ("id",))
        if found:
            raise _ask(table, "the node's id", found, "id_column")
    rest = [c for c in columns if c != "unnamed" and not looks_dated(table[c])]
    named = [c for c in rest if known("identifier", "name") & set(words_of(c))]
    if columns[0] == "unnamed" and not named and not _mostly(table, columns[0], r"^\d+$"):
        return columns[0]
    return ([c for c in named if c == rest[0]] or [c for c in rest if not is_flag(c)] or list(columns))[0]


def is_directed(source: str, target: str) -> bool:
    """Whether the headers are words such as sender and receiver."""
    return any(near in words_of(source) or far in words_of(target) for near, far in group_of("directed_sides"))


def _ends(table: Table, roles: Roles, links: Collection[str]) -> tuple[str, str]:
    if len(table.columns) < 2:
        raise GraphclueError(
            f"{table.name} has one column, {quoted(table.columns[0])}, and edges need two. If it lists fraudsters, "
            "give it as labels_path."
        )
    fixed = [roles.get("source"), roles.get("target")]
    columns = free(table, roles, links)
    for near, far in group_of("directed_sides") + group_of("plain_sides"):
        sides = [[given] if given else _sided(columns, word) for given, word in zip(fixed, (near, far), strict=True)]
        if any(fixed) and not {near, far} & set(words_of(fixed[0] or fixed[1] or "")):
            continue
        if all(sides) and sides[0] != sides[1]:
            for side, end in zip(sides, ("source", "target"), strict=True):
                if len(side) > 1:
                    raise _ask(table, f"each edge's {end}", side, "source_column and target_column")
            return sides[0][0], sides[1][0]
    found = _id_like(table, columns, 2 - sum(map(bool, fixed)), [c for c in free(table, roles) if c in links])
    near_words = {near for near, _ in group_of("directed_sides")}
    if not any(fixed) and near_words & set(words_of(found[1])):
        found.reverse()
    source = fixed[0] or found.pop(0)
    return source, fixed[1] or found[0]


def _sided(columns: Sequence[str], side: str) -> list[str]:
    """The best columns for one end: sender_id or sender_account before sender_name, and never sender_bank."""
    sided = [column for column in columns if side in words_of(column)]
    for groups in (("identifier", "entity"), ("identifier", "entity", "name"), _ID_WORDS):
        if found := [column for column in sided if set(words_of(column)) <= known(*groups) | {side}]:
            return found
    rest = known("not_amount", "amount", "time") | {"bank", "country", "city", "branch", "code"}
    return [column for column in sided if side.isalpha() and len(side) > 1 and not rest & set(words_of(column))]


def _id_like(table: Table, columns: Sequence[str], count: int, links: Sequence[str]) -> list[str]:
    """`count` columns that hold ids, from the surest kind of header to the least sure."""
    sides = ("directed_sides", "plain_sides", "others")
    columns = [c for c in columns if not _only(c, ("identifier", "reference"), ["event"])] or list(columns)
    sure = [c for c in columns if _only(c, ("entity", *sides), ["identifier"]) and words_of(c) not in {("x",), ("y",)}]
    likely = [c for c in columns if c in sure or _only(c, _ID_WORDS, sides) or "id" in words_of(c)]
    for found in (sure, likely, [c for c in table.columns if c in likely or c in links], columns, [*columns, *links]):
        if len(found) == count:
            return list(found)
        if len(found) > count:
            break
    everything = found if len(found) > count else table.columns
    raise _ask(table, "each end of an edge", everything, "source_column and target_column")


def _by_position(table: Table, roles: Roles, links: Collection[str]) -> Roles:
    _guess(
        roles, "time", next((c for c in free(table, roles) if len(table.columns) > 2 and looks_dated(table[c])), None)
    )
    if not roles.keys() & {"source", "target", "relation"} and len(rest := free(table, roles)) >= 3:
        _guess(roles, "relation", rest[1] if _is_triple(table, *rest[:3]) else None)
    for end in ("source", "target"):
        _guess(roles, end, next(iter(free(table, roles)), None))
    if "target" not in roles:
        raise GraphclueError(
            f"{table.name} has one column, and edges need two. Give a list of fraudsters as labels_path."
        )
    for column in free(table, roles, links):
        if _mostly(table, column, r"^[1-9]\d{8,9}(\d{3})?(\.\d+)?$") and "time" not in roles:
            roles["time"] = column
        elif _mostly(table, column, r"^[-+(]?[^\w\s]?\s?[-+]?[\d.][\d.,' ]*([eE][-+]?\d+)?\s?[^\w\s]?$"):
            _guess(roles, "amount", column)
        elif _holds_labels(table, column):
            _guess(roles, "label", column)
        elif len(sample(table[column])) <= 50 and len(table.columns) == 3:
            _guess(roles, "relation", column)
    return roles


def _is_triple(table: Table, first: str, middle: str, last: str) -> bool:
    """Whether the rows read as subject, verb, object."""
    if _mostly(table, middle, _PLAIN_NUMBER) or _mostly(table, last, _PLAIN_NUMBER) > _mostly(
        table, first, _PLAIN_NUMBER
    ):
        return False
    heads, verbs, tails = (distinct(table[column])[1] for column in (first, middle, last))
    if pc.any(pc.is_in(verbs, heads)).as_py() or pc.any(pc.is_in(verbs, tails)).as_py():
        return False
    if _mostly(table, last, _PLAIN_NUMBER):
        return not matching(verbs, r"\d").any()
    return len(verbs) <= len(tails) or bool(pc.any(pc.is_in(tails, heads)).as_py())
