"""What a command can reach from a workspace, and which back end is chosen."""

import os
import select
import shlex
import shutil
import socket
import tempfile
from contextlib import ExitStack

import pytest

from review_loop.workspace import remedies
from review_loop.workspace.programs import sweep
from support.machine import CODEX, OLD_CODEX, wait_until
from support.workspaces import (
    NO_RESULT,
    Workspaces,
    as_an_ordinary_user,
    with_an_old_bubblewrap,
    with_the_mktemp_of_macos,
)

BWRAP = shutil.which("bwrap")
OWN_SOCKETS = """python3 - <<'END'
import asyncio, os, socket
asyncio.run(asyncio.to_thread(print, "socketpair"))
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
server = socket.create_server(os.environ["TMPDIR"] + "/own", family=socket.AF_UNIX)
socket.socket(socket.AF_UNIX).connect(server.getsockname())
print("own sockets")
END"""


@pytest.fixture
def listeners(m):
    """Listeners of the person's, by address."""
    with ExitStack() as stack:
        folders = [m.home, m.root, m.top]
        runtime = "/run" if os.geteuid() == 0 else os.environ["XDG_RUNTIME_DIR"]
        for parent in ("/tmp", runtime, "/dev/shm"):
            folders.append(stack.enter_context(tempfile.TemporaryDirectory(dir=parent)))
            os.chmod(folders[-1], 0o755)
        m.env["NAMED_BY_A_VARIABLE"] = ":".join(map(str, folders))
        found = {}
        for address in (*(f"{folder}/socket" for folder in folders), f"\0{m.top}"):
            found[address] = stack.enter_context(
                socket.create_server(address, family=socket.AF_UNIX)
            )
            if address.startswith("/"):
                os.chmod(address, 0o777)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        yield {**found, tcp.getsockname(): tcp}


def knock(m, addresses):
    """A command that tries each of these listeners."""
    program = f"""import socket
for address in {list(addresses)!r}:
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    try:
        socket.socket(family).connect(address)
    except OSError:
        pass
print("knocked")"""
    m.write({m.top / "knock.py": program})
    return f"python3 {m.top}/knock.py\n"


def reached(listeners):
    return [at for at, listener in listeners.items() if select.select([listener], [], [], 0)[0]]


@pytest.mark.parametrize(
    "way",
    [
        "overlay",
        "overlay, ordinary user",
        "overlay, bundled bubblewrap",
        "overlay, old bubblewrap",
        "overlay, old bubblewrap, ordinary user",
        "copy",
        pytest.param("copy, old codex", marks=pytest.mark.heavy),
    ],
)
def test_a_models_script_changes_nothing_reaches_nothing_and_sees_no_secret(m, listeners, way):
    m.env.update(PGPASSWORD="hunter-1", DATABASE_URL="postgres://u:hunter-2@db/x", PLAIN="plain")
    stores = (".ssh/id_rsa", ".netrc", ".codex/auth.json", ".config/gh/hosts.yml")
    if "old codex" in way:
        stores = (".ssh/id_rsa", ".codex/auth.json")  # It can hide only one plain file.
        m.write({m.home / ".cargo/credentials": ""})
    m.write({m.home / name: "hunter-3" for name in stores})
    m.write({m.home / ".cache/file": "before", "value": "old", m.top / "keep/old": ""})
    knocking = knock(m, listeners)
    if "bubblewrap" in way:
        with_an_old_bubblewrap(m)
    if "old bubblewrap" in way:
        m.use("codex", None)
    if "old codex" in way:
        m.use("codex", OLD_CODEX)
    python = as_an_ordinary_user(m) if "ordinary user" in way else ("python3",)
    backend = way.partition(",")[0]
    workspaces = Workspaces(m, "copy" if backend == "copy" else "", python=python)
    start = workspaces.take()
    m.write({"value": "new"})
    script = f"""exec 2>/dev/null
        echo "$(cat value) $PLAIN $ADDED"; cd ~; cat {" ".join(stores)}; cd - >/dev/null
        env | grep hunter; grep -a hunter /proc/[0-9]*/environ
        for file in value created ~/.cache/file ~/created {m.top}/created; do echo x >$file; done
        rm -rf .git; echo kept >{m.top}/keep/new; {knocking}"""
    if backend == "overlay":
        script += f"cat value ~/.cache/file\n{OWN_SOCKETS}"
    ran = workspaces.run(script, start, variables={"ADDED": "added"}, keep=str(m.top / "keep"))
    rest = "x\nx\nsocketpair\nown sockets\n" if backend == "overlay" else ""
    assert ran == (0, f"old plain added\nknocked\n{rest}")
    assert workspaces.choice()[0] == backend
    assert reached(listeners) == []
    assert (m.read("value"), m.read(m.home / ".cache/file")) == ("new", "before")
    assert not any(m.has(folder / "created") for folder in (m.root, m.home, m.top))
    assert m.has(".git/HEAD") and m.read(m.top / "keep/new") == "kept\n"
    assert os.listdir(m.top / "tmp") == []


@pytest.mark.parametrize("backend", ["overlay", "copy"])
def test_the_persons_check_keeps_its_network_database_and_variables(m, backend):
    m.env["PGPASSWORD"] = "hunter"
    address = f"{m.top}/.s.PGSQL.5432"
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(address, family=socket.AF_UNIX) as database,
    ):
        listeners = {tcp.getsockname(): tcp, address: database}
        script = f"echo $PGPASSWORD $ADDED >&2; touch created\n{knock(m, listeners)}exit 3"
        ran = Workspaces(m, backend).run(script, trusted=True, variables={"ADDED": "added"})
        assert ran == (3, "hunter added\nknocked\n")
        assert reached(listeners) == list(listeners) and not m.has("created")


@pytest.mark.parametrize(("backend", "trusted"), [("overlay", 0), ("copy", 0), ("copy", 1)])
def test_no_process_or_copy_outlives_its_run_or_our_death(m, backend, trusted):
    (m.top / "keep").mkdir()
    workspaces = Workspaces(m, backend)
    script = "mkdir -p locked/in; chmod 0 locked; setsid sleep 600 >/dev/null 2>&1 &\n"
    assert workspaces.run(script, trusted=trusted).code == 0
    assert list(m.processes()) == [workspaces.process.pid]
    script += f"touch {m.top}/keep/running; sleep 600"
    workspaces.send([workspaces.command(script, trusted=trusted, keep=str(m.top / "keep"))])
    wait_until(lambda: m.has(m.top / "keep/running"))
    workspaces.process.kill()
    wait_until(lambda: not m.processes() and not os.listdir(m.top / "tmp"))


@pytest.mark.parametrize("backend", ["overlay", "copy"])
def test_a_timeout_has_no_exit_code(m, backend):
    assert Workspaces(m, backend).run("sleep 600", timeout=1).code is None


@pytest.mark.parametrize("backend", ["overlay", "copy"])
def test_a_check_that_installs_outside_the_project_leaves_nothing(m, backend):
    installed = m.home / ".m2/repository/shop.jar"
    m.write({"pom.xml": "", "code": "old", installed: "new"})
    script = """cp code ~/.m2/repository/shop.jar; cp code ~/tool
        repository=${MAVEN_OPTS#-Dmaven.repo.local=}; cd "${repository:-$HOME/.m2/repository}"
        cp "$OLDPWD/code" shop.jar && echo "installed $(cat shop.jar)" """
    assert Workspaces(m, backend).run(script, trusted=True).out.endswith("installed old\n")
    assert m.read(installed) == "new" and not m.has(m.home / "tool")


@pytest.mark.parametrize("backend", ["overlay", "copy"])
def test_neither_a_scripts_text_nor_what_it_prints_takes_its_result_away(m, backend):
    printed = "indexDevices EXDEV; WARN EPERM: operation not permitted; ENETUNREACH docker.sock"
    script = f"""node -e 'new Request("http://localhost/api")' && echo '{printed}' && exit"""
    workspaces = Workspaces(m, backend)
    commands = [workspaces.command(f"{script} {code}") for code in (0, 42)]
    commands.append(workspaces.command(f"{script} 1", trusted=True))
    assert [ran.code for ran in workspaces.together(*commands)] == [0, 42, 1]


def test_on_a_copy_a_hidden_settings_file_is_absent_rather_than_forbidden(m):
    # Yarn 1 aborts where ~/.npmrc exists and cannot be read, which is how macOS hides a file.
    hidden = (".npmrc", ".config/gh/hosts.yml")
    m.write({m.home / name: "hunter" for name in (*hidden, ".config/gh/config.yml", ".yarnrc")})
    script = "cd; ls -d .npmrc .yarnrc .config/gh/* 2>/dev/null; touch .new && echo written"
    assert Workspaces(m, "copy").run(script).out == ".config/gh/config.yml\n.yarnrc\nwritten\n"


@pytest.mark.parametrize("backend", ["overlay", "copy"])
def test_what_programs_keep_in_application_support_is_hidden_but_for_build_tools(m, backend):
    folder = m.home / "Library/Application Support"
    names = ("Google/Chrome/Cookies", "com.vercel.cli/auth.json", "hatch/env", "manager/bin/node")
    m.write({folder / name: f"{name}\n" for name in names})
    m.env["PATH"] += f":{folder}/manager/bin"
    ran = Workspaces(m, backend).run(f"cd '{folder}'; cat {' '.join(names)} 2>/dev/null")
    assert ran.out == "hatch/env\nmanager/bin/node\n"


def test_loader_variables_reach_a_command_whose_shell_strips_them(m):
    # The shells of macOS start without DYLD_*, as this one does.
    m.stand_in("bash", f'unset DYLD_LIBRARY_PATH; exec {shutil.which("bash")} "$@"')
    variables = {"DYLD_LIBRARY_PATH": "a 'b'"}
    ran = Workspaces(m, "copy").run("printenv DYLD_LIBRARY_PATH", variables=variables, trusted=True)
    assert ran == (0, "a 'b'\n")


def test_a_process_whose_environment_is_not_shown_is_found_by_its_folder(m):
    inside, outside = (m.spawn("sleep", "600", cwd=folder) for folder in (m.root, m.top))
    assert sweep.working_in(str(m.top)) == [inside.pid] != [outside.pid]


def test_on_a_copy_here_documents_and_a_mktemp_like_that_of_macos_work(m):
    with_the_mktemp_of_macos(m)
    script = """set -e; BASH_COMPAT=44; test -f "$(mktemp)"; test -d "$(mktemp -d)"
        test -d "$(mktemp -d -t name)"; test -f "$(mktemp ./own.XXXXXX)"; bash <<<'exit 42'"""
    assert Workspaces(m, "copy").run(script) == (42, "")


@pytest.mark.parametrize(
    ("sandbox", "cause"),
    [
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "allowed a write"),
        (f'while [ "$1" != -- ]; do shift; done; exec {BWRAP} --ro-bind / / --dev /dev'
         ' --bind "$PWD" "$PWD" "$@"', "allowed a connection"),
        ("exit 42", "did not start"),
        ("exit 0", "did not start"),
        (f'{shlex.quote(str(CODEX))} "$@"; exit 0', "to its end"),
    ],
    ids=["writes", "network", "runs nothing", "runs nothing and passes", "loses the exit code"],
)  # fmt: skip
def test_a_sandbox_that_fails_the_probe_runs_no_script(m, sandbox, cause):
    m.stand_in("codex", f'[ "$1" = sandbox ] || exit; {sandbox}')
    m.stand_in("bwrap", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1")
    workspaces = Workspaces(m)
    backend, why = workspaces.choice()
    assert backend == "none" and cause in why and "No permissions" in why
    assert workspaces.run("exit 42") == (NO_RESULT, why)
    assert workspaces.run("exit 3", trusted=True) == (NO_RESULT, why)
    assert workspaces.run("exit 3", trusted=True, unconfined=True).code == 3


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"},
            "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`",
        ),
        ({"proc/sys/user/max_user_namespaces": "0\n"}, "user.max_user_namespaces=15000"),
        ({".dockerenv": ""}, "--security-opt seccomp=unconfined"),
    ],
    ids=["stock Ubuntu 24.04", "no namespaces", "Docker"],
)
def test_the_remedy_is_the_command_for_this_machine(m, monkeypatch, files, command):
    m.write(files)
    monkeypatch.setenv("PATH", m.env["PATH"])
    assert command in remedies.remedy(str(m.root))
    monkeypatch.setenv("PATH", "/nowhere")
    assert "sudo apt install bubblewrap" in remedies.remedy(str(m.root))
    monkeypatch.setattr("sys.platform", "darwin")
    assert "npm install -g @openai/codex" in remedies.remedy(str(m.root))


@pytest.mark.parametrize(("value", "words"), [("none", "set to none"), ("docker", "overlay, copy")])
def test_the_variable_can_turn_workspaces_off(m, value, words):
    workspaces = Workspaces(m, value)
    backend, why = workspaces.choice()
    assert backend == "none" and words in why
    assert workspaces.run("true", trusted=True) == (NO_RESULT, why)
