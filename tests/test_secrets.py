"""No value of a key file is stored or sent. Every value here is a dummy."""

import json
import random
import shlex
import string

import pytest

from review_loop import secrets
from review_loop.secrets import stand_ins
from support.answers import BUGGY, FIXED, answer, finding
from support.github import with_pull_request
from support.key_files import FORMS, SAVED, stored_bytes
from support.machine import STATE
from support.model import shell

VALUE = "dummy7Qx2-Zk9w4Lp0v"
ALPHABET = string.ascii_letters + string.digits


def plant(m, seed):
    """Every form of key file, each saved in some way at some depth. Returns path and value."""
    chance = random.Random(seed)
    planted = {}
    for number, (name, template) in enumerate(FORMS.values()):
        folder = "/".join(chance.choices(["api", "a b", "deploy", "é"], k=chance.randrange(4)))
        path = f"{folder}/k{number}/{name}".lstrip("/")
        value = "".join(chance.choices(ALPHABET, k=chance.randrange(24, 60)))
        m.write({path: chance.choice(list(SAVED.values()))(template.replace("VALUE", value))})
        planted[path] = value
    m.commit({".gitignore": "k[0-9]*/\n"})
    return planted


def leaks(m, planted, *shown):
    """The key files of which ten characters in a row are in any file, prompt or output."""
    places = dict(stored_bytes(m, {m.top / "transcript", *(m.root / path for path in planted)}))
    places["sent"] = json.dumps([request.body for request in m.model.codex_requests]).encode()
    places["shown"] = json.dumps(shown).encode()
    found = set()
    for path, value in planted.items():
        runs = [value[at : at + 10].encode() for at in range(0, len(value) - 9, 3)]
        found |= {(path, str(at)) for at, data in places.items() if any(r in data for r in runs)}
    return sorted(found)


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.heavy) for n in (2, 3))])
def test_whatever_prints_or_quotes_a_secret_it_is_neither_stored_nor_sent(m, seed):
    planted = plant(m, seed)
    quoted = " ".join(planted.values())
    cut_short = " ".join(f"{value[:12]}...{value[-11:]}" for value in planted.values())
    cat = f"cat {shlex.join(planted)}"
    script = f"{cat} | tr -d '\\0' | tail -c 1400; grep -q max shop.py || exit 42"
    said = finding(reproduction=script, problem=cut_short)
    m.reviewer(shell(f"cd {shlex.quote(str(m.root))}; {cat} | tr -d '\\0'"), answer(said))

    shown = [m.first_round("--check", f"grep -q max shop.py || {{ {cat}; false; }}", task=quoted)]
    assert m.report()["findings"][0]["evidence"] == "reproduced"
    assert "PORT=80" in m.model.codex_requests[1].news and "***" in m.read(STATE)
    m.write({"shop.py": FIXED})
    m.reviewer(answer(rule={"REV-001": "resolved"}))
    shown.append(m.blocked(f"REV-001: fixed {cut_short}", transcript_path=m.transcript(quoted)))
    assert leaks(m, planted, *shown) == []

    shown += [m.runner(), m.let_go(f"REV-001: see {quoted}"), m.report()]
    assert m.report()["verdict"] == "passed" and "REV-001: fixed ***" in m.prompts[-1]
    assert leaks(m, planted, *shown) == []


def test_a_script_cannot_print_a_secret_in_any_spelling_and_a_comment_gets_none(m):
    hub = with_pull_request(m)
    hub.check_out()
    m.write({".git/info/exclude": ".env\n", "api/.env": f"PORT=80\nTOKEN={VALUE}\n"})
    script = "cat api/.env; rev api/.env; exit 42"
    m.reviewer(answer(finding(reproduction=script, problem=f"It holds {VALUE}.")))
    m.cli("review", "--pr", "7", "--post", "--trust", "--check", "cat api/.env; false", code=1)
    hub.close()
    posted = json.dumps([hub.comments, hub.line_comments])
    assert "It holds" in posted and "08=TROP" in json.dumps(m.report())
    assert leaks(m, {"api/.env": VALUE}, posted) + leaks(m, {"api/.env": VALUE[::-1]}, posted) == []


NODE_APP = """const { createPrivateKey, sign } = require("node:crypto");
const { PORT, DATABASE_URL, API_KEY, SIGNING_KEY, DEBUG } = process.env;
if (!/^sk_test_\\w{24}$/.test(API_KEY) || DEBUG !== "true") throw new Error("bad settings");
if (new URL(DATABASE_URL).host !== "localhost:5432") throw new Error("bad database");
sign("sha256", Buffer.from("hello"), createPrivateKey(SIGNING_KEY));
module.exports = require("node:http")
  .createServer((request, response) => response.end(String([].reduce((a, b) => a + b, 0) / 0)))
  .listen(Number(PORT));
"""
NODE_SCRIPT = """node --env-file=api/.env -e '
const server = require("./api/app.js");
fetch("http://localhost:4817").then((r) => r.text()).then((mean) => {
  console.log([...process.env.API_KEY].reverse().join(""));
  process.exit(mean === "NaN" ? 42 : 0);
})'"""
NEW_KEY = """const [kind, type] = process.argv.slice(1);
const options = { modulusLength: 2048, namedCurve: "P-256" };
const { privateKey } = require("node:crypto").generateKeyPairSync(kind, options);
process.stdout.write(privateKey.export({ type, format: "pem" }));"""


def test_an_app_that_checks_its_key_file_still_starts_so_a_script_reproduces_its_defect(m):
    key = m.run("node", "-e", NEW_KEY, "rsa", "pkcs8").stdout
    token = "dummy4Qx2Zk9w4Lp0vAb12Cd"
    m.commit({".gitignore": ".env\n"})
    values = f"PORT=4817\nDEBUG=true\nAPI_KEY=sk_test_{token}\n"
    values += f'DATABASE_URL=postgres://shop:{VALUE}@localhost:5432/shop\nSIGNING_KEY="{key}"\n'
    m.write({"api/.env": values, "api/app.js": NODE_APP})
    m.reviewer(answer(finding(file="api/app.js", line=7, quote="", reproduction=NODE_SCRIPT)))
    report = m.json("review", "--depth", "quick")
    assert report["findings"][0]["evidence"] == "reproduced"
    assert "_tset_ks" in json.dumps(report) and token[::-1] not in json.dumps(report)


@pytest.mark.parametrize("kind", ["rsa pkcs1", "ec sec1", "ec pkcs8", "ed25519 pkcs8"])
def test_a_private_keys_stand_in_is_another_key_of_its_kind(quick, kind):
    real = quick.run("node", "-e", NEW_KEY, *kind.split()).stdout
    stand_in = stand_ins.of({"server.key": real.encode()})["server.key"].decode()
    signs = """const crypto = require("node:crypto");
    const key = crypto.createPrivateKey(require("node:fs").readFileSync(0));
    const data = Buffer.from("a"), signed = crypto.sign(null, data, key);
    console.log(key.asymmetricKeyType, crypto.verify(null, data, key, signed));"""
    assert quick.run("node", "-e", signs, stdin=stand_in).stdout.split() == [
        kind.split()[0],
        "true",
    ]
    assert stand_in != real and stand_in.split("\n")[0] == real.split("\n")[0]


def test_packages_and_committed_fixtures_hold_no_key_files(quick):
    quick.commit({"tests/server.key": "a", ".env.test": "a", "i18n/credentials.json": "a"})
    ours = [".env.test.local", "api/.env", "build/deep/down/server.key", "credentials.json"]
    others = ["node_modules/a/.env", ".venv/lib/site-packages/a.pem", ".env.example", "secrets.py"]
    quick.write(dict.fromkeys(ours + others, "a"))
    assert secrets.key_file_paths(str(quick.root)) == ours


def test_a_secret_that_the_change_writes_into_code_is_named_and_its_line_is_found(quick):
    m = quick
    m.commit({".gitignore": ".env\n"})
    m.write({"api/.env": f"TOKEN={VALUE}\n", "shop.py": f"{BUGGY}token = '{VALUE}'\n"})
    line = "token = '***{api/.env:TOKEN}'"
    m.reviewer(answer(finding(line=1, quote=line)))
    report = m.json("review", "--depth", "quick")
    assert f"+{line}" in m.prompts[0] and "written into the code" in m.prompts[0]
    assert report["findings"][0]["line"] == 7 and VALUE not in json.dumps([report, m.prompts])


def test_a_key_file_that_the_author_makes_is_known_from_the_first_round_on(quick):
    m = quick
    m.commit({".gitignore": ".env\n"})
    m.reviewer(answer(finding()))
    m.to_first_block()
    m.write({"api/.env": f"TOKEN={VALUE}\n"})
    m.runner()
    m.write({"shop.py": FIXED})
    assert leaks(m, {"api/.env": VALUE}, m.blocked(f"REV-001: fixed, with {VALUE}")) == []
    shown = [m.runner(), m.cli("dismiss", "REV-001", f"it is {VALUE}").stdout, m.stop()]
    assert leaks(m, {"api/.env": VALUE}, *shown) == []
