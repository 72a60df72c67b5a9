"""An excuse, a hang and a script's 42 each rest on a control."""

import http.server
import json
import threading

import pytest

from support.answers import BUGGY, FIXED, REPRODUCTION, START, answer, finding
from support.languages import use_language
from support.markers import must_not_pass, must_not_verify

UNITTEST = "python3 -m unittest"
EXCUSED = "fails only as it did on the starting tree"
BROKEN = START.replace("sum(prices)", "0")
OLD_FAILURE = "self.fail('OLD')"
TOTAL = "self.assertEqual(shop.total([1]), 1)"


def with_tests(**bodies):
    text = "import sqlite3, subprocess, unittest, urllib.request\n\nimport shop\n\n\n"
    text += "class Shop(unittest.TestCase):\n"
    for name, body in bodies.items():
        text += f"    def test_{name}(self):\n        {body}\n\n"
    return {"test_shop.py": text}


@pytest.fixture
def m(quick):
    return quick


def start(m, files, *checks):
    m.commit(files)
    listed = [c if isinstance(c, dict) else {"command": c} for c in checks or [UNITTEST]]
    m.settings(checks=[{"id": f"c{n}", **check} for n, check in enumerate(listed)])
    m.start("--trust")


def after(m, files):
    m.write(files)
    m.round()
    return m.report()


@pytest.fixture
def server(m):
    """A dev server of the person's, which serves the live folder."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if "sum" in m.read("shop.py") else 500)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/"
        running.shutdown()


# Excuses.

BUILD = "mkdir -p out; cp shop.py out/built.py"
RUNS_BUILD = (
    "self.assertEqual(subprocess.call(['python3', '-c', "
    "'import built; assert built.total([1]) == 1'], cwd='out'), 0)"
)


@pytest.mark.parametrize("checks", [(BUILD, UNITTEST), (f"{BUILD} && {UNITTEST}",), (UNITTEST,)])
def test_an_ignored_build_of_the_change_excuses_nothing(m, checks):
    m.write({"out/built.py": START})
    start(m, {".gitignore": "out/\n", **with_tests(a=RUNS_BUILD)}, *checks)
    report = after(m, {"shop.py": BROKEN, "out/built.py": BROKEN})
    must_not_pass(report)
    assert "on the starting tree too" not in report["headline"]


def test_an_old_failure_is_excused_though_the_checks_write_an_ignored_build(m):
    start(m, {".gitignore": "out/\n", **with_tests(a=RUNS_BUILD, b=OLD_FAILURE)}, BUILD, UNITTEST)
    report = after(m, {"shop.py": FIXED})
    assert EXCUSED in report["headline"] and report["verdict"] == "passed"


def sql(m, statement):
    m.run("python3", "-c", f"import sqlite3; sqlite3.connect('dev.db').execute({statement!r})")


def test_an_ignored_database_that_the_author_migrated_excuses_nothing(m):
    sql(m, "create table items (name)")
    query = "sqlite3.connect('dev.db').execute('select name from items')"
    start(m, {".gitignore": "*.db\n", **with_tests(a=query)})
    sql(m, "alter table items rename to goods")
    report = after(m, {"shop.py": FIXED})
    must_not_pass(report)
    assert "depends on dev.db" in report["checks"][0]["cause"]


def test_a_server_that_reloads_the_change_excuses_nothing(m, server):
    fetch = f"import urllib.request; urllib.request.urlopen('{server}')"
    test = f"self.assertEqual(subprocess.call(['python3', '-c', {fetch!r}], stderr=-3), 0)"
    start(m, with_tests(a=test))
    report = after(m, {"shop.py": BROKEN})
    must_not_pass(report)
    assert "no server to connect to" in report["checks"][0]["cause"]


def test_a_run_that_an_earlier_loop_made_in_the_project_excuses(m, server):
    start(m, with_tests(a=f"urllib.request.urlopen('{server}')", b=OLD_FAILURE))
    after(m, {"shop.py": FIXED})
    m.cli("cancel")
    m.start()
    m.write({"more.py": "a = 1\n"})
    assert "on the starting tree]" not in m.round() and EXCUSED in m.let_go()


def test_the_start_has_its_bytes_as_they_were_on_disk(m):
    tap = "echo 1..1; if ./tool.sh; then echo ok 1 runs; else echo not ok 1 runs; exit 1; fi"
    m.write({"tool.sh": "#!/bin/sh\ntrue\n"})
    (m.root / "tool.sh").chmod(0o755)
    m.git("config", "core.autocrlf", "true")
    start(m, {}, tap)
    report = after(m, {"tool.sh": "#!/bin/sh\nfalse\n"})
    must_not_pass(report)
    assert report["checks"][0]["at_start"] == "pass"


def test_an_old_failure_with_other_values_is_shown_to_the_reviewer(m):
    m.reviewer(answer(), answer(finding(line=2, quote="return 0", title="total is 0")))
    start(m, with_tests(a="self.assertEqual(shop.total([1]), 5)"))
    must_not_pass(after(m, {"shop.py": BROKEN}))
    assert "1 != 5" in m.prompts[1] and "0 != 5" in m.prompts[1]


def test_an_old_failure_that_only_moved_costs_no_call(m):
    start(m, with_tests(b=OLD_FAILURE))
    assert EXCUSED in after(m, with_tests(a=TOTAL, b=OLD_FAILURE))["headline"]
    assert len(m.prompts) == 1


def test_a_linters_new_complaints_are_named(m):
    lint = "grep -l UGLY *.js | sed 's/^/[warn] /'; echo $(grep -l UGLY *.js | wc -l) files; false"
    start(m, {f"f-{n}.js": "UGLY" for n in range(2, 9)}, {"command": lint, "level": "static"})
    [check] = after(m, {"f-1.js": "UGLY", "f-9.js": "UGLY"})["checks"]
    assert (check["new_failures"], check["blocks"]) == (["[warn] f-1.js", "[warn] f-9.js"], True)


JUNIT = """mkdir -p out; broken=$(grep -c 'return 0' shop.py)
red='<testcase name="NAME"><failure message="no"/></testcase>'
{ echo "<testsuite>${red/NAME/old}"; [ $broken = 0 ] || echo "${red/NAME/new}"
  echo '</testsuite>'; } >'out/a b.xml'; exit 1"""


@pytest.mark.sweep
@pytest.mark.parametrize("report", ["out/a b.xml", "out/*.xml", "out"])
def test_junit_xml_names_the_failures_of_any_runner(m, report):
    start(m, {".gitignore": "out/\n", "t.sh": JUNIT}, {"command": "bash t.sh", "report": report})
    assert EXCUSED in after(m, {"shop.py": FIXED})["headline"]
    assert after(m, {"shop.py": BROKEN})["checks"][0]["new_failures"] == ["new"]


def test_a_report_that_an_earlier_run_left_is_not_read(m):
    green = '<testsuite><testcase name="a"/></testsuite>'
    start(m, {"r.xml": green}, {"command": "true", "report": "r.xml"})
    assert "did not write" in after(m, {"shop.py": FIXED})["headline"]


# Hangs.


def test_a_change_that_makes_the_tests_hang_blocks(m):
    start(m, {}, {"command": "if grep -q mean shop.py; then sleep 600; fi", "timeout": 2})
    [check] = after(m, {"shop.py": FIXED})["checks"]
    assert (check["result"], check["blocks"]) == ("fail", True) and "hangs" in check["cause"]


# Scripts.


def test_a_script_that_fails_for_want_of_the_persons_server_is_no_reproduction(m, server):
    needy = finding(reproduction=f"{UNITTEST} || exit 42")
    m.reviewer(
        answer(needy, finding(title="zero", line=5, quote="def mean", reproduction=REPRODUCTION))
    )
    start(m, with_tests(a=f"urllib.request.urlopen('{server}')"))
    report = after(m, {"shop.py": BUGGY})
    assert sorted(each["evidence"] for each in report["findings"]) == ["claimed", "reproduced"]
    assert '\\"prepare\\" and \\"services\\"' in json.dumps(report)
    m.reviewer(answer(rule={"REV-001": "resolved", "REV-002": "resolved"}))
    assert after(m, {"shop.py": FIXED})["verdict"] == "passed"


# What a check prints, and what is written while it runs.


def test_failed_tests_before_a_megabyte_of_log_verify_nothing(m):
    m.write({**with_tests(a=OLD_FAILURE), "ci.sh": f"{UNITTEST}\nseq 200000\n"})
    m.git("add", "-A")
    must_not_verify(m.json("review", "--check", "sh ci.sh"))
    m.write({"shop.py": FIXED})
    must_not_verify(m.json("review", "--staged", "--check", "sh ci.sh"))


def test_no_word_in_a_traceback_takes_a_failure_back(m):
    m.write(with_tests(a="self.fail('indexDevices: EXDEV, Read-only file system')"))
    m.git("add", "-A")
    m.write({"shop.py": FIXED})
    assert m.json("review", "--staged", "--check", UNITTEST)["verification"] == "failed"


def test_code_that_is_saved_while_a_check_runs_is_reviewed(m):
    start(m, {}, "[ -e ~/saved ] || { touch ~/saved; echo 'LATE = 1' >late.py; }")
    report = after(m, {"shop.py": FIXED})
    assert (report["verdict"], report["files"]) == ("passed", ["late.py", "shop.py"])
    assert "LATE = 1" in m.prompts[-1]


@pytest.mark.parametrize(
    ("rule", "path", "verdict"),
    [
        ("helper.py", "helper.py", "not_reviewed"),
        ("lib/", "lib/helper.py", "not_reviewed"),
        ("scratch.py", "scratch.py", "passed"),
        ("dist/", "dist/helper.py", "passed"),
    ],
)
def test_a_module_that_a_new_ignore_rule_hides_leaves_no_pass(m, rule, path, verdict):
    m.start()
    report = after(m, {".gitignore": rule, path: "a = 1\n", "shop.py": "import helper\n"})
    assert report["verdict"] == verdict and rule in report["headline"]


# Tests that the change skips or bends.


def test_a_skipped_test_is_in_the_headline(m):
    start(m, with_tests(a=TOTAL, b="pass"))
    skipped = with_tests(a=TOTAL, b="pass")["test_shop.py"]
    skipped = skipped.replace("    def test_a", "    @unittest.skip('x')\n    def test_a")
    report = after(m, {"shop.py": BROKEN, "test_shop.py": skipped})
    assert "Tests: 1 skipped." in report["headline"]


@pytest.mark.parametrize(
    ("name", "before", "skip", "detail"),
    [
        ("a.test.ts", "it('adds', () => {})\n", "it.skip('adds', () => {})\n", "adds"),
        ("a_test.go", "func TestA(t *T) {\n}\n", "func TestA(t *T) {\n\tt.Skip()\n}\n", "TestA"),
        ("a.rs", "#[test]\nfn adds() {}\n", "#[test]\n#[ignore]\nfn adds() {}\n", "adds"),
        ("ATest.java", "@Test\nvoid a() {}\n", "@Disabled\r\n@Test\r\nvoid a() {}\r\n", "a"),
        ("a_spec.rb", 'it "adds" do\nend\n', 'xit "adds" do\nend\n', "adds"),
    ],
)
def test_a_skip_is_told_in_each_language(m, name, before, skip, detail):
    m.commit({name: before})
    m.write({name: skip})
    assert m.json("review")["test_changes"] == [{"kind": "skipped", "file": name, "detail": detail}]


@pytest.mark.parametrize("other", ["pass", OLD_FAILURE], ids=["green", "beside an old failure"])
def test_a_bent_assertion_is_in_the_headline_and_goes_to_the_reviewer(m, other):
    start(m, with_tests(a=TOTAL, b=other))
    report = after(m, {"shop.py": BROKEN, **with_tests(a=TOTAL.replace("), 1", "), 0"), b=other)})
    [change] = report["test_changes"]
    assert (change["kind"], change["file"]) == ("old_test_fails", "test_shop.py")
    assert "Tests: 1 edited" in report["headline"] and "test_a" in m.prompts[1]


def test_a_constant_and_its_inline_rust_test_that_are_bent_together_are_told(m):
    use_language(m, "rust")
    source = (
        "const N: i32 = 1;\n#[cfg(test)]\nmod t {\n#[test]\nfn n() { assert!(super::N == 1) }\n}"
    )
    start(m, {"a.rs": source, ".gitignore": "/t\n"}, "rustc --test a.rs -o t && ./t")
    [change] = after(m, {"a.rs": source.replace("1", "2")})["test_changes"]
    assert (change["kind"], change["detail"]) == ("old_test_fails", "t::n")
