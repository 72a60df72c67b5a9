"""What the change did to the tests. None of it blocks: the reviewer says whether it was right."""

from __future__ import annotations

import re
from collections import Counter

from ..change import Site, view
from ..core import checks, paths
from ..core.loop import Loop
from ..core.observations import TestChange
from ..core.trees import Snapshot
from ..core.vocabulary import Outcome, TestChangeKind
from ..git import trees
from ..git.changes import Entry
from ..text import say
from ..text.safe import one_line
from .command import CheckCommand
from .summaries import LONGEST_LINE

MAX_OF_A_KIND = 50
_SKIP = re.compile(
    r"\s*(?:@(?:\w+\.)*(?:skip|xfail|expectedFailure|Disabled\b|Ignore\b)|#\[ignore"
    r"|pytestmark.*\.skip|(?:\w+\.)+(?:skip|skipTest|todo|fixme|only|Skip|Skipf|SkipNow)[(.]"
    r"|x(?:it|test|describe)[ (]|(?:skip|pending)(?:$| ?[(\"'])|raise .*SkipTest|.*markTestSkipped"
    r"|\[.*(?:Skip = |Ignore[(\]])|(?:it|test|describe)\(.*\bskip: )"
)
_TEST = re.compile(
    r"\s*(?:(?:async |public )*(?:def|func|function) ([Tt]est\w*)"
    r"|(?:x?it|x?test|@test)(?:\.\w+)*[ (]+[\"'`]([^\"'`]+))"
)
# In these languages a mark on the line above makes a function a test.
_MARKS = ("#[test]", "#[tokio::test]", "@Test", "[Fact]", "[Test]")
_FUNCTION = re.compile(r"(?!\s*[#@\[]).*?(\w+)\(")
_RUST_TESTS = re.compile(rb"#\[cfg\(test\)\]\s*mod \w+\s*\{")


def _entries(site: Site, loop: Loop) -> list[Entry]:
    entries = view.edits(site, loop, loop.scope.base, loop.now.snapshot)
    return [entry for entry in entries if not entry.aside]


def in_the_diff(site: Site, loop: Loop) -> list[TestChange]:
    """Returns the tests that were removed or skipped, as far as single lines tell."""
    removed, skipped = [], []
    now_there = Counter[str]()
    for entry in _entries(site, loop):
        if not (paths.is_test_file(entry.path) or entry.path.endswith(".rs")):
            continue
        old_tests, old_skips = _read(site.git.read(entry.old_blob) or b"")
        tests, skips = _read(site.git.read(entry.blob) or b"")
        removed += [(entry.path, name) for name in (old_tests - tests).elements()]
        skipped += [(entry.path, name) for name in (skips - old_skips).elements()]
        now_there += tests - old_tests
    found: list[TestChange] = []
    for path, name in removed:
        has_moved = name in now_there
        if not has_moved and len(found) < MAX_OF_A_KIND:
            found.append(_change(loop, TestChangeKind.REMOVED, path, name))
    for path, name in skipped[:MAX_OF_A_KIND]:
        found.append(_change(loop, TestChangeKind.SKIPPED, path, name))
    return [change for change in found if change not in loop.seen(TestChange)]


def _read(data: bytes) -> tuple[Counter[str], Counter[str]]:
    """Returns the names of a file's tests, and of those that are skipped."""
    tests, skips = Counter[str](), Counter[str]()
    current, is_marked, waiting = "", False, 0
    for whole_line in data.decode(errors="replace").splitlines():
        line = whole_line[:LONGEST_LINE]
        opening = (_FUNCTION if is_marked else _TEST).match(line)
        is_marked = line.strip() in _MARKS or (is_marked and not opening)
        if opening:
            current = opening[opening.lastindex or 0]
            tests[current] += 1
            skips[current] += waiting
            waiting = 0
        if _SKIP.match(line):
            if line.lstrip().startswith(("@", "#", "[")):
                waiting += 1  # It is about the test below it.
            else:
                skips[current if opening or line[0].isspace() else line.strip()] += 1
    return tests, skips


def _with_old_tests(site: Site, loop: Loop) -> tuple[Snapshot, list[str]]:
    """Returns the new code with the starting tree's tests, and the files that this puts back.

    There are none unless the change edits both code and tests that were there.
    """
    entries = _entries(site, loop)
    tests = [entry for entry in entries if paths.is_test_file(entry.path)]
    replaced = [(entry.path, entry.old_mode, entry.old_blob) for entry in tests]
    for entry in entries:
        if entry.path.endswith(".rs") and entry not in tests:
            old, new = site.git.read(entry.old_blob) or b"", site.git.read(entry.blob) or b""
            was, now = _RUST_TESTS.search(old), _RUST_TESTS.search(new)
            if was and now and old[was.start() :] != new[now.start() :]:
                spliced = new[: now.start()] + old[was.start() :]
                blob = site.git.store(spliced)
                replaced.append((entry.path, entry.mode, blob))
    rewritten = [path for path, _, blob in replaced if blob]
    if not rewritten or len(tests) == len(entries):
        return Snapshot(), []
    return Snapshot(trees.with_files(site.git, loop.now.snapshot.tree, replaced)), rewritten


def old_tests_failing(command: CheckCommand) -> list[TestChange]:
    """Returns the old tests that fail on the new code, where the edited ones do not."""
    loop = command.loop
    tree, files = _with_old_tests(command.site, loop)
    if not files:
        return []
    old = command.as_control(tree, say("tree-old-tests"))
    if old.run.outcome is not Outcome.FAIL:
        return []
    # What fails there with the edited tests too is an old failure, or the workspace's doing.
    new = command.as_control(loop.now.snapshot, say("tree-in-workspace"))
    if new.run.outcome is Outcome.PASS:
        names = [each.name for each in old.failures] or [say("test-some", id=command.check.id)]
    elif new.failures:
        names = list({each.name for each in old.failures} - {each.name for each in new.failures})
    else:
        names = checks.new_failures(old.run, new.run) or []
    told = [each.detail for each in loop.seen(TestChange) if each.about == loop.now.key]
    found = []
    for name in sorted(names)[:MAX_OF_A_KIND]:
        if not any(detail in name for detail in told):  # It is not told as skipped or removed.
            file = next((path for path in files if path in name), files[0])
            found.append(_change(loop, TestChangeKind.OLD_TEST_FAILS, file, name))
    return found


def _change(loop: Loop, kind: TestChangeKind, path: str, name: str) -> TestChange:
    return TestChange(loop.now.key, kind, path, one_line(name, 200))
