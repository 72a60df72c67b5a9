"""Secrets are told from settings, masked however they are printed, and given stand-ins."""

import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_loop.core.answers import ScriptText
from review_loop.core.observations import CheckRun
from review_loop.core.vocabulary import Outcome
from review_loop.secrets import in_file, key_files, stand_ins
from review_loop.secrets.masking import Secrets
from review_loop.text.safe import decode_saved
from support.key_files import FORMS, SAVED

VALUE = "dummy7Qx2-Zk9w4Lp0v"
SETTINGS = """# The shop, in development.
PORT=3000
DEBUG=True
DB_HOST=db.c9akciq32xyz4.eu-west-1.example.com
DB_NAME=shop_development_2
DB_USER=shop_application
ALLOWED_HOSTS=localhost,127.0.0.1
DJANGO_SETTINGS_MODULE=config.settings.local
APP_NAME="My Little Shop"
NEXTAUTH_URL=http://localhost:3000/api/auth
AUTH_PROVIDER=google
AUTH_ENABLED=true
KEYCLOAK_REALM=master
TOKEN_TTL=86400000
JWT_EXPIRES_IN=7d
JWT_ALGORITHM=HS256
PASSWORD_MIN_LENGTH=12
PRIVATE_KEY_PATH=/etc/shop/server.key
GOOGLE_APPLICATION_CREDENTIALS=./keys/shop.json
AWS_REGION=us-east-1
TZ=America/Los_Angeles
CONTACT=help@example.com
REDIS_URL=redis://localhost:6379/0
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop
OTHER_URL=postgres://${DB_USER}:${DB_PASSWORD}@localhost/shop
API_KEY=
SESSION_SECRET=$OTHER_SECRET
MAIL_PASSWORD=null
"""


def secrets_of(text, path=".env"):
    return Secrets({}, key_files.secrets_in(path, text))


def test_a_setting_is_no_secret():
    assert key_files.secrets_in(".env", SETTINGS) == {}
    assert stand_ins.of({".env": SETTINGS.encode()}) == {}


@pytest.mark.parametrize("folder", ["/workspace", "/tmp/x-1ek5s8d1j5/my project", "/Users/Me/shop"])
def test_the_shells_own_folder_is_no_password(folder):
    assert Secrets({"PWD": folder, "OLDPWD": folder}).mask(folder) == folder


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", FORMS)
def test_a_value_is_found_however_it_is_written_and_saved(form, saved):
    path, template = FORMS[form]
    data = SAVED[saved](template.replace("VALUE", VALUE))
    assert Secrets({}, in_file(path, data)).mask(f"got {VALUE}.") == "got ***."
    stand_in = decode_saved(stand_ins.of({path: data})[path])
    assert "Qx2" not in stand_in and "Lp0" not in stand_in
    assert stand_in.replace("\r", "").startswith(template.partition("VALUE")[0])


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_an_app_reads_a_stand_in_with_the_encoding_of_its_own_file(encoding, mark):
    text = f"SHOP=Café\nAPI_KEY={VALUE}\n"
    plain = stand_ins.of({".env": text.encode()})[".env"].decode()
    saved = stand_ins.of({".env": (mark + text).encode(encoding)})[".env"]
    assert saved.decode(encoding) == mark + plain
    assert VALUE not in plain


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (r'PASSWORD="ab\"c\\d9"', r'ab"c\d9'),
        ("PASSWORD='ab\"c#d9'", json.dumps('ab"c#d9')[1:-1]),
        ("PASSWORD=hunter2#rest", "hunter2"),
        ("PASSWORD='p@s/w:rd'", quote("p@s/w:rd", safe="")),
        ("URL=mysql://me:p%40ss%2F1@db/shop", "p@ss/1"),
        ("URL=mysql://me:p@ss-1x@db/shop", "p@ss-1x"),
        ("PASSWORD=pässwörd", json.dumps("pässwörd")[1:-1]),
        ("AWS_SECRET=/dummy7Qx2/Zk9w4Lp0v+A", "/dummy7Qx2/Zk9w4Lp0v+A"),
        ("PIN=482913", "482913"),
        ("TOKEN=development", None),
        ("PASSWORD=correct horse battery", "correct horse battery"),
        ('SECRET="first-line\nsecond-line"', "second-line"),
        (r'SECRET="first-line\nsecond-line"', "second-line"),
    ],
)
def test_a_value_is_masked_as_a_program_reads_and_prints_it(line, printed):
    assert secrets_of(line).mask(printed or "development") == ("***" if printed else "development")


@given(st.text("abcdefXYZ0123456789", min_size=24, max_size=80), st.data())
def test_any_long_run_of_a_value_is_masked(value, data):
    value = "".join(f"{character}{at % 10}" for at, character in enumerate(value))
    start = data.draw(st.integers(0, len(value) - 10))
    run = value[start : data.draw(st.integers(start + 10, len(value)))]
    before = "." * data.draw(st.integers(0, 7))
    assert secrets_of(f"KEY={value}").mask(f"{before}{run}…") == f"{before}***…"


def test_a_word_that_is_part_of_a_value_is_left_alone():
    secrets = secrets_of("KEY=my-authentication-key-0000000000")
    assert secrets.mask("the authentication of 0000000000") == "the authentication of 0000000000"


def test_a_record_is_masked_but_for_what_code_goes_by():
    commit = "0123456789abcdef0123456789abcdef01234567"
    run = CheckRun(commit, commit, Outcome.FAIL, commit, output=commit, failures=(commit,))
    masked = secrets_of(f"RELEASE={commit}").masked(run)
    assert masked == run._replace(output="***", failures=("***",))


def test_a_script_keeps_its_meaning_however_often_it_is_masked():
    secrets = secrets_of("PASSWORD=sunshine")
    kept = secrets.masked(secrets.masked(ScriptText("echo sunshine")))
    assert "sunshine" not in kept.text and secrets.as_written(kept) == "echo sunshine"
    assert secrets.sealed("sunshine = 1") == "sunshine = 1"


def test_stand_ins_keep_the_shape_and_agree_across_files():
    key = base64.urlsafe_b64encode(bytes(range(100, 132))).decode()
    files = {
        ".env": f"DB_PASSWORD=shop1\nFERNET_KEY={key}\nSTRIPE=sk_test_{VALUE}\nPORT=80\n",
        "api/.env": "URL=postgres://shop1:shop1@db:5432/shop1\n",
    }
    root, api = stand_ins.of({path: text.encode() for path, text in files.items()}).values()
    values = dict(line.split("=", 1) for line in root.decode().split())
    assert values["DB_PASSWORD"] != "shop1" and values["PORT"] == "80"
    assert api.decode() == f"URL=postgres://shop1:{values['DB_PASSWORD']}@db:5432/shop1\n"
    assert len(base64.urlsafe_b64decode(values["FERNET_KEY"])) == 32 and key not in root.decode()
    assert values["STRIPE"].startswith("sk_test_") and len(values["STRIPE"]) == 8 + len(VALUE)


def test_a_stand_in_says_nothing_of_the_value_but_its_shape():
    one, other = (stand_ins.of({".env": f"PASSWORD={v}".encode()}) for v in ("hunter2", "monkey7"))
    assert one == other


def test_a_binary_store_of_keys_is_emptied_and_a_certificate_is_kept():
    certificate = f"-----BEGIN CERTIFICATE-----\n{VALUE * 3}\n-----END CERTIFICATE-----\n"
    files = {"a.p12": b"0\x82\x01\x02\x00\xff", "ca.pem": certificate.encode()}
    assert stand_ins.of(files) == {"a.p12": b""}
