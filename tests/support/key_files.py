"""Key files as people write and save them. VALUE marks the place of a dummy secret."""

import zlib

FORMS = {
    "bare": (".env", "PORT=80\nAPI_KEY=VALUE\n"),
    "any name": (".env.local", "STRIPE=VALUE"),
    "spaced": (".env", "  API_KEY = VALUE  \n"),
    "double quotes": ("prod.env", 'export TOKEN="VALUE" # live\n'),
    "single quotes": (".dev.vars", "TOKEN='VALUE'\n"),
    "backticks": (".env", "TOKEN=`VALUE`\n"),
    "unclosed quote": (".env", 'A="open\nTOKEN="VALUE"\n'),
    "comment after": (".env", "TOKEN=VALUE # rotate in May\n"),
    "commented out": (".env", "# OLD_TOKEN=VALUE\n"),
    "two on a line": (".envrc", "dotenv_if_exists\nexport A=1 API_TOKEN=VALUE\n"),
    "several lines": (".env", 'SECRET="\nVALUE\n"\nPORT=80\n'),
    "with a reference": (".env", "TOKEN=${PREFIX}VALUE\n"),
    "url": (".env", "DATABASE_URL=postgres://shop:VALUE@localhost:5432/shop\n"),
    "url without a user": (".env", "CACHE=redis://:VALUE@localhost\n"),
    "dsn": (".env", "SENTRY_DSN=https://VALUE@errors.example.com/1\n"),
    "webhook": (".env", "WEBHOOK_URL=https://hooks.example.com/services/VALUE\n"),
    "connection string": (".env", 'DB="Server=db;User Id=shop;Password=VALUE;"\n'),
    "json in a value": (".env", """ACCOUNT='{"project": "shop", "private_key_id": "VALUE"}'\n"""),
    "colon": (".env", "API_KEY: VALUE\n"),
    "npmrc": (".npmrc", "//registry.example.com/:_authToken=VALUE\n"),
    "pypirc": (".pypirc", "[pypi]\nusername = __token__\npassword = VALUE\n"),
    "netrc": (".netrc", "machine example.com login me password VALUE\n"),
    "pgpass": (".pgpass", "localhost:5432:shop:me:VALUE\n"),
    "git": (".git-credentials", "https://me:VALUE@example.com\n"),
    "bare token": ("config/master.key", "VALUE\n"),
    "compose": ("secrets/db_password", "VALUE"),
    "pem": ("server.key", "-----BEGIN PRIVATE KEY-----\nVALUE\n-----END PRIVATE KEY-----\n"),
    "pem in a value": (
        ".env",
        'KEY="-----BEGIN PRIVATE KEY-----\\nVALUE\\n-----END PRIVATE KEY-----\\n"\n',
    ),
    "pem, unquoted": (".env", "K=-----BEGIN PRIVATE KEY-----\nVALUE\n-----END PRIVATE KEY-----\n"),
    "json": ("credentials.json", '{"web": {"client_secret": "VALUE", "port": 80}}'),
    "toml": (".streamlit/secrets.toml", '[db]\npassword = "VALUE"\n'),
    "yaml": ("secrets.yml", "production:\n  secret_key_base: VALUE\n"),
    "terraform": ("prod.tfvars", 'db_password = "VALUE"\n'),
}
SAVED = {
    "utf-8": str.encode,
    "with a mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


def stored_bytes(m, planted):
    """Every file of the machine by its path, but the planted ones. Git's objects are unpacked."""
    for path in m.top.rglob("*"):
        if path.is_file() and not path.is_symlink() and path not in planted:
            data = path.read_bytes()
            is_object = len(path.parent.name) == 2 and "objects" in path.parts
            yield path, zlib.decompress(data) if is_object else data
