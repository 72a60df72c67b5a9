"""Whether the checks run the change: probes before its main lines, in a workspace."""

import pytest

from support.answers import BUGGY, FIXED, answer, finding, main_line
from support.languages import use_language

UNITTEST = "python3 -m unittest"
MEAN = main_line("shop.py", 6, "return total(prices) / max(len(prices), 1)")


def with_tests(*bodies):
    text = "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n"
    for number, body in enumerate(bodies):
        text += f"    def test_{number}(self):\n        {body}\n\n"
    return {"test_shop.py": text}


TOTAL_TEST = "self.assertEqual(shop.total([1]), 1)"
MEAN_TEST = "self.assertEqual(shop.mean([2, 4]), 3)"
TESTED = {"shop.py": FIXED, **with_tests(TOTAL_TEST, MEAN_TEST)}


@pytest.fixture
def m(quick):
    quick.commit(with_tests(TOTAL_TEST))
    return quick


def reviewed(m, files, *checks, lines=(MEAN,)):
    m.reviewer(answer(main_lines=list(lines)))
    m.write(files)
    flags = [word for check in checks or [UNITTEST] for word in ("--check", check)]
    return m.json("review", *flags, code=0)


def test_an_untested_change_is_not_verified_until_the_author_adds_a_test(m):
    m.reviewer(answer(main_lines=[MEAN]), answer(main_lines=[]))
    m.start("--check", UNITTEST)
    m.write({"shop.py": FIXED})
    assert "Add a test that runs that code" in m.round()
    report = m.report()
    assert report["headline"].startswith("Passed (1 round). Not verified: no test runs shop.py:6.")
    assert (report["reach"], report["verification"]) == ("missed", "not_verified")
    assert report["main_lines"] == [{"file": "shop.py", "line": 6, "run_by": None}]
    assert "main_lines" in m.prompts[0]

    m.write(TESTED)
    m.round()
    assert "The tests run the new code." in m.let_go() and MEAN["quote"] in m.prompts[1]
    report = m.report()
    assert (report["reach"], report["verification"]) == ("shown", "verified")
    assert report["main_lines"] == [
        {"file": "shop.py", "line": 6, "run_by": report["checks"][0]["id"]}
    ]
    assert m.read("shop.py") == FIXED


@pytest.mark.parametrize(
    ("new", "quote", "reach"),
    [
        ("@functools.cache\ndef one():\n    return 1\n", "@functools.cache", "missed"),
        ("class Cart:\n\n    def one(self):\n        return 1\n", "class Cart:", "missed"),
        ("def one(): return 1\nTWO = 2\n", "def one(): return 1", "unknown"),
    ],
)
def test_that_a_function_is_defined_does_not_show_that_it_ran(m, new, quote, reach):
    files = {"shop.py": f"import functools\n{FIXED}{new}"}
    assert reviewed(m, files, lines=[main_line(quote=quote)])["reach"] == reach


def test_that_a_new_test_ran_does_not_show_that_the_change_did(m):
    files = {"shop.py": FIXED, **with_tests(TOTAL_TEST, "self.assertTrue(shop)")}
    line = main_line("test_shop.py", 11, "self.assertTrue(shop)")
    assert reviewed(m, files, lines=[line])["reach"] == "unknown"


def test_the_author_is_asked_once_and_may_leave_it(m):
    m.reviewer(answer(main_lines=[MEAN]), answer(main_lines=[]))
    m.start("--check", UNITTEST)
    m.write({"shop.py": FIXED})
    m.round()
    m.write({"notes.md": "No test can run it.\n"})
    assert "Add a test" not in m.round()
    assert "Passed (2 rounds). Not verified: no test runs shop.py:6." in m.let_go()


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({}, f"{UNITTEST} || true"),
        ({"ci.sh": f"{UNITTEST} 2>/dev/null\necho done\n"}, "sh ci.sh"),
        (with_tests("with __import__('contextlib').suppress(Exception): shop.mean([1])"), UNITTEST),
    ],
    ids=["in the command", "in a script", "in the test"],
)
def test_a_swallowed_failure_is_exposed_by_a_crash(m, files, check):
    report = reviewed(m, {**TESTED, **files}, check)
    assert (report["reach"], report["verification"]) == ("missed", "not_verified")
    assert "still pass with a crash at shop.py:6" in report["headline"]


@pytest.mark.parametrize("check", [f"{UNITTEST} 2>&1 | tail", f"{UNITTEST} 2>/dev/null"])
def test_a_crash_is_noticed_behind_a_pipe_and_in_silence(m, check):
    assert reviewed(m, TESTED, check)["reach"] == "shown"


def test_a_new_file_with_a_syntax_error_that_nothing_imports_is_named(m):
    cli = "def main(:\n    print('mean')\n"
    report = reviewed(m, {"cli.py": cli}, lines=[main_line("cli.py", 2, "print('mean')")])
    assert "Not verified: no test runs cli.py:2." in report["headline"]


def test_tests_that_import_another_checkout_verify_nothing(m):
    m.write({m.home / "other/shop.py": FIXED})
    check = f"cd ~/other && PYTHONPATH=$PWD:$OLDPWD {UNITTEST} test_shop"
    assert reviewed(m, TESTED, check)["reach"] == "missed"


@pytest.mark.parametrize(("builds", "reach"), [([], "missed"), (["cp shop.py dist/"], "shown")])
def test_tests_that_run_an_ignored_build_count_only_if_it_is_rebuilt(m, builds, reach):
    m.commit({".gitignore": "dist/\n"})
    files = {**TESTED, "dist/shop.py": FIXED, "dist/test_shop.py": TESTED["test_shop.py"]}
    assert reviewed(m, files, *builds, f"cd dist && {UNITTEST}")["reach"] == reach


def test_a_file_outside_a_sparse_checkout_is_not_verified(m):
    m.commit({"far/calc.py": "def one():\n    return 1\n", "far/__init__.py": ""})
    m.commit({"far/calc.py": "def one():\n    return 2\n"})
    m.git("sparse-checkout", "set", "near")
    m.reviewer(answer(main_lines=[main_line("far/calc.py", 2, "return 2")]))
    report = m.json("review", "--commit", "HEAD", "--check", UNITTEST)
    assert "Not verified: no test runs far/calc.py:2." in report["headline"]


@pytest.mark.parametrize(
    ("lines", "check", "reach", "words"),
    [
        ([], UNITTEST, "no_logic", "There is no new logic."),
        ([main_line("shop.py", 2, "return sum(prices)")], UNITTEST, "unknown", "no new statement"),
        ([main_line("../shop.txt", 6, "return")], UNITTEST, "unknown", "no new statement"),
        ([MEAN, main_line("a.zig", 1, "go();")], UNITTEST, "unknown", "language of a.zig:1"),
        ([MEAN], f"! grep -q makedirs shop.py && {UNITTEST}", "unknown", "fails in a probed"),
    ],
)
def test_what_cannot_be_probed_is_said_and_leaves_the_checks_result(m, lines, check, reach, words):
    report = reviewed(m, {**TESTED, "a.zig": "go();\n"}, check, lines=lines)
    assert (report["reach"], report["verification"]) == (reach, "verified")
    assert words in report["headline"]


def test_a_reviewer_that_omits_the_key_or_a_machine_with_no_workspace_is_named(m):
    m.write(TESTED)
    assert "the reviewer named no lines" in m.json("review", "--check", UNITTEST)["headline"]
    m.env["REVIEW_LOOP_WORKSPACE"] = "none"
    report = reviewed(m, {"more.py": ""})
    assert report["reach"] == "unknown" and "REVIEW_LOOP_WORKSPACE" in report["headline"]


def test_a_linter_of_its_own_that_objects_to_a_probe_changes_nothing(m):
    lint = {"id": "lint", "command": "! grep -q makedirs shop.py", "level": "static"}
    m.settings(checks=[lint, {"id": "test", "command": UNITTEST}])
    m.reviewer(answer(main_lines=[MEAN]))
    m.write({"shop.py": FIXED})
    assert m.json("review", "--trust")["reach"] == "missed"


def test_probes_wait_until_nothing_blocks(m):
    buggy = main_line("shop.py", 6, "return total(prices) / len(prices)")
    m.reviewer(answer(finding(), main_lines=[buggy]))
    m.start("--check", UNITTEST)
    m.write({**TESTED, "shop.py": BUGGY})
    assert "[probes]" not in m.round()
    m.cli("dismiss", "REV-001", "never empty")
    assert "[probes]" in m.round()
    assert "The tests run the new code." in m.let_go() and len(m.prompts) == 1


def test_a_probed_run_ends_once_every_line_is_hit(m):
    slow = f"{UNITTEST} && if grep -q makedirs shop.py; then sleep 600; fi"
    assert reviewed(m, TESTED, slow)["reach"] == "shown"


JAVA_TEST = "class T { public static void main(String[] a) { if (A.a() != 1) System.exit(1); } }"
# The file, its text with a tested line and an untested one, other files, and the check.
LANGUAGES = {
    "commonjs": (
        "a.js",
        "exports.a = () => {\n  return 1\n}\nexports.b = () => {\n  return 2\n}\n",
        {"a.test.js": "require('assert').equal(require('./a').a(), 1)"},
        "node --test",
    ),
    "es module": (
        "a.mjs",
        "export function a() {\r\n\treturn 1;\r\n}\r\nexport function b() {\r\n\treturn 2;\r\n}",
        {"a.test.mjs": "import {a} from './a.mjs'; if (a() !== 1) throw 1"},
        "node --test",
    ),
    "typescript": (
        "a.ts",
        "export function a(): number {\n  return 1;\n}\nexport function b() {\n  return 2;\n}\n",
        {"t.js": "if (require('./dist/a').a() !== 1) throw 1", ".gitignore": "dist/\n"},
        "tsc --strict --allowUnreachableCode false --lib es5 --outDir dist a.ts && node t.js",
    ),
    "go": (
        "a.go",
        "package a\n\nfunc A() int {\n\treturn 1\n}\n\nfunc B() int {\n\treturn 2\n}\n",
        {
            "go.mod": "module a\n",
            "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) { A() }\n',
        },
        "go test ./...",
    ),
    "rust": (
        "a.rs",
        "#![deny(warnings)]\npub fn a() -> i32 {\n    return 1;\n}\npub fn b() -> i32 {\n"
        "    return 2;\n}\n#[test]\nfn t() { assert_eq!(a(), 1); }\n",
        {".gitignore": "/t\n"},
        "rustc --test a.rs -o t && ./t",
    ),
    "java": (
        "A.java",
        "class A {\n static int a() {\n  return 1;\n }\n static int b() {\n  return 2;\n }\n}\n",
        {"T.java": JAVA_TEST, ".gitignore": "out/\n"},
        "javac -d out A.java T.java && java -cp out T",
    ),
    "ruby": (
        "a.rb",
        "def a\n  return 1\nend\ndef b\n  return 2\nend\n",
        {"t.rb": "require './a'; exit a == 1"},
        "ruby t.rb",
    ),
    "shell": (
        "bin/tool",
        "#!/usr/bin/env bash\nset -e\na() {\n  return 1\n}\nb() {\n  return 2\n}\n",
        {},
        "bash -c '. bin/tool; a || [ $? = 1 ]'",
    ),
}


@pytest.mark.sweep
@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_takes_a_probe_and_a_crash(m, language):
    file, text, others, check = LANGUAGES[language]
    use_language(m, language)
    tested, untested = (main_line(file, 1, quote) for quote in ("return 1", "return 2"))
    report = reviewed(m, {file: text, **others}, check, lines=[tested])
    assert report["reach"] == "shown", report["headline"]
    report = reviewed(m, {"notes.md": "More.\n"}, check, lines=[tested, untested])
    assert [bool(line["run_by"]) for line in report["main_lines"]] == [True, False]
    assert report["reach"] == "missed"
