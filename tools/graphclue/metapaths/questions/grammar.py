"""How a question's nouns and verbs stand to each other, as far as word order shows it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product, takewhile

from graphclue.graph import Graph
from graphclue.metapaths.questions.lexicon import Meanings, lexicon_of, stem, word_class
from graphclue.metapaths.questions.terms import Term, is_filler

ASKED = 0  # Noun 0 is the unnamed thing in "who paid a1?". A reading may leave it out.
_MOST_SENSES = 16


@dataclass
class Noun:
    types: Mapping[str, int]  # The cost of taking it for each type.
    name: str | None = None  # If it is one node.
    # The earlier nouns that it may be another word for, and the cost of taking it so.
    same_as: dict[int, int] = field(default_factory=dict)
    pronoun: bool = False
    modifier: bool = False  # "Asthma" in "asthma genes".
    shared: int = 0  # If it is said to be shared: the cost of not reading it so.
    through: bool = False


@dataclass(frozen=True)
class Verb:
    meanings: Meanings
    after: int  # The last noun before it.
    # The nouns that may be its object, with costs. With none, as in "genes that it binds", both its ends precede it.
    objects: Mapping[int, int]
    optional: bool = False
    vague: bool = False
    subject_follows: bool = False  # As in "the targets of imatinib".
    stacked: bool = False  # Straight after another verb, so the nearest noun is taken.


@dataclass(frozen=True)
class Sentence:
    nouns: list[Noun]
    verbs: list[Verb]
    cost: int


def sentences(graph: Graph, terms: Sequence[Term]) -> Iterator[Sentence]:
    """One for each way of taking the words, such as "target", that are both noun and verb."""
    senses = [
        [replace(term, verb=None), replace(term, noun=None)] if term.noun and term.verb else [term] for term in terms
    ]
    for chosen in islice(product(*senses), _MOST_SENSES):
        misplaced = sum(
            _word(terms, place - 1) in word_class("determiners") or _word(terms, place + 1) == "of"
            for place, term in enumerate(chosen)
            if term.verb and terms[place].noun
        )
        clause = _without_idle_verbs([term for term in chosen if term.text != "-"])
        yield _Parser(graph, clause).sentence(3 * misplaced)


def _word(terms: Sequence[Term], place: int) -> str:
    return terms[place].word if 0 <= place < len(terms) else ""


def _without_idle_verbs(terms: list[Term]) -> list[Term]:
    """Demote verbs that only lead up to another: "show me", "have paid", "approved to treat", "sent payments"."""
    result = list(terms)
    for place, term in enumerate(terms):
        if not term.verb:
            continue
        before = [other for other in result[:place] if other.is_noun or other.verb]
        later = next((at for at in range(place + 1, len(terms)) if terms[at].is_noun or terms[at].verb), place)
        following = terms[later].verb if later > place else None
        gap = [other.word for other in terms[place + 1 : later]]
        weak = is_filler(term.text)
        if following and gap == ["or"]:
            result[later] = replace(
                terms[later], verb=replace(following, meanings=following.meanings | term.verb.meanings)
            )
            idle = True
        elif term.word in word_class("nominal"):
            idle = any(other.verb and not is_filler(other.text) for other in before[-1:]) or (
                bool(following) and set(gap) <= {"is", "are"}
            )
        elif weak and not before and _word(terms, place - 1) not in word_class("asking"):
            idle = True
        else:
            leads = following and not is_filler(terms[later].text) and terms[later].word not in word_class("nominal")
            idle = bool(leads and (gap == ["to"] or (weak and set(gap) <= {"been"})))
        if idle:
            result[place] = replace(term, verb=None)
    return result


class _Parser:
    def __init__(self, graph: Graph, terms: list[Term]) -> None:
        self.graph, self.terms = graph, terms
        self.words = [term.word for term in terms]
        found = [place for place, term in enumerate(terms) if term.is_noun or term.word in word_class("pronouns")]
        self.places = [-1, *found]  # Of the nouns.
        self.content = sorted([*found, *(place for place, term in enumerate(terms) if term.verb)])
        self.nouns = [Noun({kind.name: self._asking_cost() for kind in graph.types})]

    def sentence(self, cost: int) -> Sentence:
        self.nouns += map(self._noun, range(1, len(self.places)))
        self._mark_shared()
        verbs = [self._verb(place) for place, term in enumerate(self.terms) if term.verb]
        for index, place in enumerate(self.places[1:], 1):
            if (sense := self.terms[place].noun) and sense.role:
                follows = self._word(place + 1) in ("of", "for") or not any(noun.types for noun in self.nouns[1:index])
                verbs.append(Verb(sense.role, index if follows else index - 1, {index: 0}, subject_follows=follows))
        return Sentence(self.nouns, verbs, cost)

    def _word(self, place: int) -> str:
        return _word(self.terms, place)

    def _gap_before(self, place: int) -> list[str]:
        """The grammar between this term and the noun or verb before it."""
        return self.words[max((at for at in self.content if at < place), default=-1) + 1 : place]

    def _next(self, place: int) -> int:
        return min((at for at in self.content if at > place), default=len(self.terms))

    def _noun_before(self, place: int) -> int:
        return sum(at < place for at in self.places) - 1

    def _asking_cost(self) -> int:
        """Low in "what does it bind?", and high in "what genes does it bind?" or "what are its targets?"."""
        first = self._next(-1)
        lead = self.words[:first]
        named = first < len(self.terms) and self.terms[first].noun
        if named and not {"do", "does", "did", "who", "whom", "that"}.intersection(lead[-3:]):
            return 4
        return 1 if word_class("asking").intersection(self.words) else 3

    def _noun(self, index: int) -> Noun:
        place = self.places[index]
        term = self.terms[place]
        if term.node_types:
            unlikely = lexicon_of(self.graph).unlikely
            noun = Noun({kind: cost + 2 * (kind in unlikely) for kind, cost in term.node_types.items()}, term.text)
        else:
            noun = Noun(dict.fromkeys(sorted(term.noun.types) if term.noun else self.nouns[ASKED].types, 0))
        noun.pronoun = not term.is_noun
        noun.through = bool(word_class("through").intersection(self._gap_before(place)))
        noun.same_as = {earlier: self._sameness(earlier, index) for earlier in range(1, index)}
        if index + 1 < len(self.places) and not noun.pronoun and self.terms[self.places[index + 1]].noun:
            between = self.terms[place + 1 : self.places[index + 1]]
            participle = len(between) == 1 and between[0].verb and between[0].word.endswith(("ed", "ing", "bound"))
            possessive = [other.word for other in between] in (["'", "s"], ["'"])
            noun.modifier = bool(possessive or (noun.name and participle) or (not between and not _is_plural(term)))
        return noun

    def _sameness(self, earlier: int, later: int) -> int:
        first, second = self.terms[self.places[earlier]], self.terms[self.places[later]]
        gap = self.words[self.places[earlier] + 1 : self.places[later]]
        if first.node_types and second.node_types:
            return 0 if first.text.lower() == second.text.lower() else 99
        if not second.is_noun:
            return 0 if _is_plural(first) == (second.word != "it") else 3
        if word_class("linking").issuperset(gap):  # "Account a7", "genes that are targets", "gene, gene".
            return 2 if _is_plural(first) != _is_plural(second) and (first.node_types or second.node_types) else 0
        return 1 if second.noun and gap[-1] in word_class("definite") else 3

    def _mark_shared(self) -> None:
        """ "Share", "same" or "in common" marks the noun that comes next, or failing that the last one."""
        for place, word in enumerate(self.words):
            joins_names = word == "and" and all(self.terms[at].node_types for at in self._around(place))
            if not (joins_names or self._says_shared(place)):
                continue
            index = self._noun_before(place) + 1
            gap = self.words[place + 1 : self.places[index]] if index < len(self.places) else ["."]
            if (word_class("particles") | word_class("boundaries")).intersection(gap) or self.nouns[index].name:
                unnamed = [at for at in range(index) if not self.nouns[at].name and not self.nouns[at].pronoun]
                index = unnamed[-1]
            while self.nouns[index].modifier and self.nouns[index].types.keys() != self.nouns[index + 1].types.keys():
                index += 1
            soft = joins_names or word == "both" or (word == "common" and self._word(place - 1) not in ("in", "a"))
            self.nouns[index].shared = max(self.nouns[index].shared, 1 if soft else 3)

    def _around(self, place: int) -> list[int]:
        return [max(place - 1, 0), min(place + 1, len(self.terms) - 1)]

    def _says_shared(self, place: int) -> bool:
        if self.words[place] == "similar":  # "Similar symptoms", where symptoms do not resemble each other.
            verb, noun = self.terms[place].verb, self.terms[self._around(place)[1]].noun
            return bool(noun and not (verb and any(step.target_type in noun.types for step in verb.meanings)))
        return bool(word_class("sharing").intersection((self.words[place], stem(self.words[place]))))

    def _verb(self, place: int) -> Verb:
        term, after, later = self.terms[place], self._noun_before(place), self._next(place)
        assert term.verb
        gap = self.words[place + 1 : later]
        reach = list(takewhile(lambda word: word not in word_class("boundaries"), gap))
        # Only a weak or adjectival verb may stand between a verb and its object: "binds overexpressed genes".
        following = self.terms[later] if later < len(self.terms) else None
        describes = following and following.verb and following.word.endswith(("ed", "ar")) and later + 1 in self.places
        objects = {}
        if reach == gap and following and (later in self.places or describes):
            index = after + 1
            while self.nouns[index].modifier:
                objects[index] = 2
                index += 1
            objects[index] = 0

        fronted = not objects and any(
            self.words[at : at + 2] in (["by", "which"], ["by", "whom"]) for at in range(place)
        )
        passive = "by" in reach or fronted or self._word(place - 1) == "<"
        origin = "from" in reach and stem(term.word) in map(stem, word_class("moving"))
        meanings = term.verb.meanings
        if passive or origin:
            meanings = {step.reversed(): cost for step, cost in meanings.items()}
        weak = is_filler(term.text) or term.word in word_class("nominal") or self._says_shared(place)
        hypothetical = bool(word_class("modals").intersection(self._gap_before(place)))
        stacked = place - 1 in self.content and place - 1 not in self.places
        return Verb(meanings, after, objects, weak or hypothetical or term.verb.vague, term.verb.vague, stacked=stacked)


def _is_plural(term: Term) -> bool:
    return bool(term.noun) and term.word.endswith("s") and not term.word.endswith(("ss", "sis"))
