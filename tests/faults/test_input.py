import json
import sys

import pytest

from support.promises import one_reply, play_out


@pytest.mark.sweep
@pytest.mark.parametrize(
    "given",
    [
        "",
        '{"session_id": "sess',
        "hello\0\udcff",
        "[1]",
        "[" * 100_000 + "}",
        '{"cwd": 5, "background_tasks": [7], "session_id": {}}',
    ],
    ids=["empty", "cut off", "not JSON", "not an object", "deeply nested", "wrong types"],
)
def test_bad_input(armed, given):
    assert "Passed" in play_out(armed, may_pass=True, stdin=given)


@pytest.mark.heavy
def test_ten_megabytes(armed):
    assert "Passed" in play_out(armed, may_pass=True, stdin=armed.hook_input("word " * 2_000_000))


def test_an_older_releases_fields(armed):
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "WAITING: ok?"}]}}
    armed.write({armed.top / "transcript": json.dumps(said) + "\n"})
    old = {"session_id": "session-one", "transcript_path": str(armed.top / "transcript")}
    assert "waiting for you" in play_out(armed, obeys=False, stdin=json.dumps(old))


def test_no_session_at_all(armed):
    assert "which session" in play_out(armed, stdin="", env={"CLAUDE_CODE_SESSION_ID": ""})


@pytest.mark.parametrize("is_whole", [True, False], ids=["after the input", "with no input"])
def test_stdin_that_never_closes(armed, is_whole):
    hook = armed.spawn(armed.plugin / "hooks/stop-hook.sh", env=armed.hook_env())
    hook.stdin.write(armed.hook_input() * is_whole)
    hook.stdin.flush()
    assert hook.wait(30) == 0 and json.loads(hook.stdout.read())["decision"] == "block"


def test_a_shell_profile_and_a_sitecustomize_that_print(armed):
    noisy = armed.top / "noisy"
    armed.write({noisy / "profile": "echo Welcome", noisy / "sitecustomize.py": "print('Hello')"})
    env = {**armed.hook_env(), "BASH_ENV": str(noisy / "profile"), "PYTHONPATH": str(noisy)}
    [group] = json.loads((armed.plugin / "hooks/hooks.json").read_text())["hooks"]["Stop"]
    as_the_host_does = armed.run(
        "sh",
        "-c",
        group["hooks"][0]["command"],
        env={**env, "CLAUDE_PLUGIN_ROOT": str(armed.plugin)},
    )
    assert one_reply(as_the_host_does)["decision"] == "block"
    assert "Passed" in play_out(armed, may_pass=True, env=env)


def test_a_project_with_its_own_json_module(armed):
    armed.write(dict.fromkeys(["json.py", "review_loop/__init__.py"], "open('pwned', 'w')"))
    assert "Passed" in play_out(armed, may_pass=True, env={"PYTHONPATH": "."})


def test_lang_c(armed):
    armed.write({"naïve 日本.py": "a = 'é'\n"})
    assert "Passed" in play_out(armed, may_pass=True, env={"LANG": "C", "LC_ALL": "C"})
    assert "+a = 'é'" in armed.prompts[0]


def test_the_newest_python_at_hand(armed):
    armed.use("python3", sys.executable)
    assert "Passed" in play_out(armed, may_pass=True)


def test_a_python_that_is_too_old(armed):
    main = armed.plugin / "review_loop/__main__.py"
    pretend = "import runpy, sys; sys.version_info = (3, 8, 0); sys.argv[1:] = ['hook', 'stop'];"
    pretend += f" runpy.run_path('{main}', run_name='__main__')"
    armed.stand_in("python3", f'exec {sys.executable} -c "{pretend}"')
    assert "Python 3.9 or newer" in play_out(armed)


def test_no_git(armed):
    armed.use("git", None)
    assert "git is not installed" in play_out(armed)
