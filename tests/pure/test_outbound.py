"""Which shell commands send work out, and where to."""

import pytest

from review_loop.shell.outbound import HERE, UNKNOWN, parse


@pytest.mark.parametrize(
    ("command", "branches"),
    [
        ("git push -u origin HEAD 2>&1 | tail -3", [HERE]),
        ("A=1 timeout 60 /usr/bin/git -C 'a b' -c x=y push origin 'mean'", ["mean"]),
        ("command git push -o ci.skip origin HEAD:refs/heads/main", ["main"]),
        ("if true; then git push origin @ mean; fi", [HERE, "mean"]),
        ("git push", [UNKNOWN]),
        ('git push origin "$(git branch --show-current)"', [UNKNOWN]),
        ("git checkout main; git push origin HEAD", [UNKNOWN]),
        (f"git commit -m '{'long ' * 5000}' && git push origin main", ["main"]),
        ("gh pr -R a/b create --fill", []),
    ],
    ids=lambda value: str(value)[:40],
)
def test_it_finds_where_work_goes(command, branches):
    [step] = parse(command)
    assert (step.branches, step.forces, step.merges) == (tuple(branches), False, False)


@pytest.mark.parametrize(
    "words",
    ["-uf origin a", "--force-with-lease", "origin +a", "origin :a", "-d o a", "--all"],
)
def test_a_push_that_can_lose_work_forces(words):
    assert parse(f"git push {words}")[0].forces


@pytest.mark.parametrize(
    "command",
    [
        "git stash push",
        "git push -un origin main",
        "gh pr view 8",
        "git commit -m 'Explain; git push --force'",
        "git commit -m \"$(cat <<'EOF'\nNever run\ngit push -f\nEOF\n)\"",
    ],
)
def test_words_about_pushing_are_no_push(command):
    assert parse(command) == []


@pytest.mark.parametrize(
    ("command", "folders"),
    [
        ("git -C ../lib push; git push", ["../lib", ""]),
        ("cd ../lib && git -C sub push", ["../lib/sub"]),
        ("(cd /lib && git push); gh pr create", ["/lib", ""]),
        ("cd ../lib; cd -; git push", [""]),
        ("git --git-dir ../lib/.git push", ["../lib/"]),
    ],
)
def test_it_finds_the_repository_that_each_step_acts_on(command, folders):
    assert [step.folder for step in parse(command)] == folders


@pytest.mark.parametrize(
    ("command", "sources"),
    [
        ("git push", [HERE]),
        ("git push origin +mean:main other", ["mean", "other"]),
        ("git commit -am work && git push", [UNKNOWN]),
        ("git push origin :old", []),
        ("git push -d origin old", []),
        ("gh pr merge 12", []),
    ],
)
def test_it_finds_what_is_sent(command, sources):
    assert list(parse(command)[0].sources) == sources
