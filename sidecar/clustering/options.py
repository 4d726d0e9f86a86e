"""The clustering options, declared once. Validation, help and reference docs derive from here."""

import difflib
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta, inspect

from sidecar.errors import InvalidInput, TooLarge
from sidecar.text.languages.codes import LANGUAGE_NAMES, language_code
from sidecar.text.patterns import Patterns

MAX_SAMPLE_SIZE = 2_000
MAX_TOPICS = 100
MAX_DICTIONARY_ENTRIES = 10_000
MAX_ENTRY_LENGTH = 200
MAX_QUERY_LENGTH = 10_000

Fraction = Annotated[float, Meta(gt=0, le=1)]
FieldName = Annotated[str, Meta(min_length=1, max_length=1_000)]
Entry = Annotated[str, Meta(max_length=MAX_ENTRY_LENGTH)]
Dictionary = Annotated[tuple[Entry, ...], Meta(max_length=MAX_DICTIONARY_ENTRIES)]
Synonyms = Annotated[
    tuple[Entry | Annotated[tuple[Entry, ...], Meta(max_length=100)], ...],
    Meta(max_length=MAX_DICTIONARY_ENTRIES),
]


class ClusterOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    sample_size: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_SAMPLE_SIZE)],
        Meta(description="How many hits the topics are found in. Later hits join those topics."),
    ] = 300
    size: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_TOPICS)],
        Meta(description="The most topics to show at a level. There are fewer if the hits have fewer."),
    ] = 15
    depth: Annotated[
        Annotated[int, Meta(ge=1, le=5)], Meta(description="The levels of the tree. 1 gives no subtopics.")
    ] = 2
    min_doc_count: Annotated[
        Annotated[int, Meta(ge=1, le=10_000)], Meta(description="The fewest hits that a topic may have.")
    ] = 2
    language: Annotated[
        str, Meta(description="The hits' language as an ISO 639-1 code, or `auto` to detect it.")
    ] = "auto"
    language_field: Annotated[
        FieldName | None, Meta(description="A field that holds each hit's language code.")
    ] = None
    query_hint: Annotated[
        Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)] | None,
        Meta(description="Words that must not be a topic by themselves. By default, the query's."),
    ] = None
    exclude_labels: Annotated[
        Dictionary,
        Meta(description="Labels never to show: exact, a glob such as `free *`, or a `/regex/`."),
    ] = ()
    stop_words: Annotated[
        Dictionary, Meta(description="Further words to ignore, written like `exclude_labels`.")
    ] = ()
    synonyms: Annotated[
        Synonyms,
        Meta(description='Groups that mean the same, each `["car", "automobile"]` or `"car, automobile"`.'),
    ] = ()
    semantic: Annotated[
        bool, Meta(description="Whether word vectors also join hits that use different words.")
    ] = True
    vector_field: Annotated[
        FieldName | None,
        Meta(description="A field that holds each hit's embedding, to use instead of word vectors."),
    ] = None
    method: Annotated[
        Literal["rotated", "orthogonal", "signature"],
        Meta(description="How hits are grouped. `orthogonal` and `signature` follow two papers."),
    ] = "rotated"
    quality: Annotated[
        Fraction | None,
        Meta(description="How much detail of the hits to keep. Lower gives fewer topics."),
    ] = None
    strength: Annotated[
        Fraction | None,
        Meta(description="How firmly a hit must belong to a topic. Higher gives purer topics."),
    ] = None
    merge_threshold: Annotated[
        Fraction | None,
        Meta(description="How alike two topics must be to merge. Higher gives finer topics."),
    ] = None
    child_threshold: Annotated[
        Fraction | None,
        Meta(description="How closely the hits of a subtopic must belong together."),
    ] = None
    map: Annotated[
        bool, Meta(description="Whether to return a map on which similar hits lie close together.")
    ] = False

    def __post_init__(self) -> None:
        if self.language != "auto" and language_code(self.language) is None:
            raise InvalidInput(
                f"Option [language] cannot be {reprlib.repr(self.language)}. "
                f"Use auto or an ISO 639-1 code: {', '.join(LANGUAGE_NAMES)}."
            )
        count = sum(group.count(",") + 1 if isinstance(group, str) else len(group) for group in self.synonyms)
        if count > MAX_DICTIONARY_ENTRIES:
            raise TooLarge(
                f"Option [synonyms] has {count:,} entries. Use at most {MAX_DICTIONARY_ENTRIES:,}."
            )


Options = TypeVar("Options", bound=msgspec.Struct)


@dataclass(frozen=True)
class Option:
    name: str
    type: Any
    default: Any
    allowed: str
    help: str


@cache
def describe_options(declaration: type[msgspec.Struct]) -> dict[str, Option]:
    """The options of a struct whose fields are each `Annotated[type, Meta(description=...)]`."""
    hints = get_type_hints(declaration, include_extras=True)
    return {
        field.name: Option(
            name=field.name,
            type=field.type,
            default=field.default,
            allowed=_allowed(inspect.type_info(field.type)),
            help=get_args(hints[field.name])[-1].description,
        )
        for field in msgspec.structs.fields(declaration)
    }


def parse_options(declaration: type[Options], values: Mapping[str, Any]) -> Options:
    """Check `values`. As in OpenSearch, "5" is a number and "true" a truth value; null means the default."""
    options = describe_options(declaration)
    checked = {}
    for name, value in values.items():
        if name not in options:
            raise InvalidInput(_unknown(name, list(options)))
        if value is None:
            continue
        try:
            checked[name] = msgspec.convert(value, options[name].type, strict=False)
            msgspec.json.encode(checked[name])
        except UnicodeError:
            raise InvalidInput(
                f"Option [{name}] holds a lone surrogate, which is half of a character. Remove it."
            ) from None
        except msgspec.ValidationError:
            raise InvalidInput(
                f"Option [{name}] cannot be {reprlib.repr(value)}. Use {options[name].allowed}."
            ) from None
    # Not in `__post_init__`, which runs again whenever options are copied, also on a server's event loop.
    for name in sorted(checked.keys() & {"exclude_labels", "stop_words"}):
        try:
            Patterns.of(checked[name])
        except InvalidInput as error:
            raise InvalidInput(f"Option [{name}]: {error}") from None
    return declaration(**checked)


def option_warnings(options: ClusterOptions, given: Mapping[str, Any]) -> list[str]:
    """Only what the caller has `given` counts: a default, or a field that a mapping marks, is no wish."""
    return [
        f"Option [{name}] has no effect under the method [{options.method}], which goes by words alone. "
        "Leave it out, or use the method [rotated]."
        for name in ("semantic", "vector_field")
        if options.method != "rotated" and given.get(name) is not None and getattr(options, name)
    ]


def _unknown(name: str, known: list[str]) -> str:
    shown = str(name)[:100]
    close = difflib.get_close_matches(shown, known, n=1)
    remedy = f"Did you mean [{close[0]}]?" if close else f"The options are: {', '.join(known)}."
    return f"Unknown option [{shown}]. {remedy}"


def _allowed(kind: inspect.Type) -> str:
    match kind:
        case inspect.Metadata():
            return _allowed(kind.type)
        case inspect.UnionType():
            return " or ".join(_allowed(t) for t in kind.types if not isinstance(t, inspect.NoneType))
        case inspect.LiteralType():
            return "one of " + ", ".join(map(str, kind.values))
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType():
            return f"a whole number{_range(kind)}"
        case inspect.FloatType():
            return f"a number{_range(kind)}"
        case inspect.VarTupleType() | inspect.ListType():
            most = f" of up to {kind.max_length:,} entries" if kind.max_length else ""
            return f"a list{most}, each {_allowed(kind.item_type)}"
        case inspect.StrType():
            return f"text of up to {kind.max_length:,} characters" if kind.max_length else "text"
    return "an object"


def _range(kind: inspect.IntType | inspect.FloatType) -> str:
    bounds = {"from": kind.ge, "above": kind.gt, "up to": kind.le, "below": kind.lt}
    return "".join(f" {word} {bound:,}" for word, bound in bounds.items() if bound is not None)
