"""Which calls a first review makes: the change cut into parts, and a lens on each that it fits."""

from collections.abc import Iterable, Iterator, Sequence

from .globs import matches
from .records import NamedTuple
from .settings import Lens, Reviewer, Settings
from .trees import FileDiff
from .vocabulary import CHANGE_LENS, SECURITY_LENS, UX_LENS, Depth, When

PART_SIZE = 200_000  # These characters are about 55,000 tokens, which leaves room to explore.
LARGE_LINES = 400
LARGE_FILES = 12
STRUCTURAL_FILES = 6


class Part(NamedTuple):
    files: tuple[str, ...]
    text: str


class Job(NamedTuple):
    lenses: tuple[Lens, ...]
    part: Part
    label: str
    reviewer: Reviewer
    required: bool = True

    @property
    def name(self) -> str:
        return self.lenses[0].name


class Traits(NamedTuple):
    """What is known of a change before any model reads it."""

    large: bool
    triaged: frozenset[str]
    nextjs: frozenset[str]
    previewed: frozenset[str]  # The files for which a browser visits the app.


def split(diffs: Sequence[FileDiff], earlier: Iterable[Sequence[str]] = ()) -> list[Part]:
    """Earlier groupings are kept where they fit, so an edit to one part leaves the rest alone."""
    left = {diff.path: diff.text for diff in diffs}
    if sum(map(len, left.values())) <= PART_SIZE:
        return [_part(left)]
    parts = []
    for files in earlier:
        parts += _pack({path: left.pop(path) for path in files if path in left})
    return sorted(parts + _pack(left))


def _part(texts: dict[str, str]) -> Part:
    return Part(tuple(texts), "".join(texts.values()))


def _pack(texts: dict[str, str]) -> list[Part]:
    parts = []
    group: dict[str, str] = {}
    room = PART_SIZE
    for path, text in texts.items():
        if len(text) > PART_SIZE:
            parts += [Part((path,), piece) for piece in _slices(text)]
            continue
        if len(text) > room:
            parts.append(_part(group))
            group, room = {}, PART_SIZE
        group[path] = text
        room -= len(text)
    if group:
        parts.append(_part(group))
    return parts


def _slices(text: str) -> Iterator[str]:
    """One file's diff in pieces, each under the file's header, cut at a hunk where one is near."""
    start = text.find("\n@@") + 1
    header = text[:start]
    while start < len(text):
        end = start + PART_SIZE
        if end < len(text):
            middle = start + PART_SIZE // 2
            after_hunk = text.rfind("\n@@", middle, end) + 1
            after_line = text.rfind("\n", middle, end) + 1
            end = after_hunk or after_line or end
        yield header + text[start:end]
        start = end


def is_large(diffs: Sequence[FileDiff]) -> bool:
    return (
        sum(diff.lines for diff in diffs) >= LARGE_LINES
        or len(diffs) >= LARGE_FILES
        or sum(diff.structural for diff in diffs) >= STRUCTURAL_FILES
    )


def for_parts(
    parts: Sequence[Part], lenses: Sequence[Lens], traits: Traits, settings: Settings
) -> list[Job]:
    """In the order in which the calls are worth their quota."""
    unpasted = set(traits.triaged)
    for part in parts:
        unpasted.difference_update(part.files)
    jobs = []
    for number, part in enumerate(parts, 1):
        # A triaged file that is in no part, such as a lock file, falls to the first.
        is_triaged = not traits.triaged.isdisjoint(part.files) or (bool(unpasted) and number == 1)
        suffix = f" {number}/{len(parts)}" if len(parts) > 1 else ""
        jobs += _for_part(part, suffix, is_triaged, lenses, traits, settings)
    return sorted(jobs, key=lambda job: (not job.required, job.name != CHANGE_LENS))


def _for_part(
    part: Part,
    suffix: str,
    is_triaged: bool,
    lenses: Sequence[Lens],
    traits: Traits,
    settings: Settings,
) -> list[Job]:
    is_deep = settings.depth is Depth.DEEP
    required_names = (CHANGE_LENS, SECURITY_LENS) if is_triaged else (CHANGE_LENS,)
    required = tuple(lens for lens in lenses if lens.name in required_names)
    if settings.depth is Depth.QUICK:
        label = "+".join(lens.name for lens in required) + suffix
        return [Job(required, part, label, settings.reviewer)]

    jobs = []
    for lens in lenses:
        if lens in required or _applies(lens, part, is_triaged, is_deep, traits):
            jobs.append(Job((lens,), part, lens.name + suffix, settings.reviewer, lens in required))
    if is_deep and settings.second_reviewer:
        label = f"{CHANGE_LENS}{suffix} (second)"
        jobs.append(Job(required[:1], part, label, settings.second_reviewer, required=False))
    return jobs


def _applies(lens: Lens, part: Part, is_triaged: bool, is_deep: bool, traits: Traits) -> bool:
    if lens.when is When.NEVER:
        return False
    if lens.name == UX_LENS and not traits.previewed.isdisjoint(part.files):
        return True
    files = [path for path in part.files if not lens.paths or matches(path, lens.paths)]
    if lens.paths and not files:
        return False
    if lens.when is When.TRIAGE:
        return is_deep or is_triaged
    if lens.when is When.LARGE:
        return is_deep or traits.large
    if lens.when is When.NEXTJS:
        return not traits.nextjs.isdisjoint(files)
    return True
