"""Sample apps in a Machine's project, and the page review run on them under its own Python."""

import json
import os
import shutil
import socket
import struct
from pathlib import Path
from types import SimpleNamespace

from review_loop.core.observations import Picture

from .machine import PLUGIN, TOOLS, wait_until

APPS = Path(__file__).parent / "apps"
PACKAGES = TOOLS / "browser"
DRIVER = Path(__file__).parent / "page_driver.py"

# The file of each app's home page. Each has one unlabelled button from the start.
HOME_PAGE = {"vite": "src/Shop.jsx", "next": "app/page.jsx"}
MORE = "{/* more */}"
UNLABELLED_BUTTON = '<button id="close" style={{ width: 32, height: 32 }}></button>'
WIDE_BANNER = '<p id="banner" style={{ width: 600 }}>Free delivery on all orders over ten pounds, to any address</p>'  # noqa: E501
GOOD_CLICK, BAD_CLICK = "setCount(count + 1)", "setCount(count + 2)"
CLICK_SCRIPT = """node - <<'JS'
require(process.env.PREVIEW_PAGE)("/", async (page, settle) => {
  await page.getByRole("button", { name: "Add to cart" }).click();
  await settle();
  const shown = await page.getByRole("status").innerText();
  console.log(shown);
  return shown.startsWith("1 ") ? 0 : 42;
});
JS
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def link_packages(name, folder):
    """Hard links, since Next.js refuses a node_modules that is a link out of the project."""

    def link(source, target):
        try:
            os.link(source, target)
        except OSError:  # They are on different file systems.
            shutil.copy2(source, target)

    source = PACKAGES / name / "node_modules"
    shutil.copytree(source, folder / "node_modules", symlinks=True, copy_function=link)


def give_browser(m):
    """Chromium on the PATH, and what `review-loop init --browser` would install."""
    m.use("chromium", shutil.which("chromium") or shutil.which("google-chrome") or "/no/chromium")
    link_packages("drivers", m.home / ".cache/review-loop/browser")


def set_up_app(m, name="vite", context="."):
    """Commits the app, "vite" or "next", and returns its `preview` setting."""
    give_browser(m)
    shutil.copytree(APPS / name, m.root / context, dirs_exist_ok=True)
    link_packages(name, m.root / context)
    m.commit({".gitignore": "node_modules/\n.next/\n"})
    port = free_port()
    return {
        "command": f"npm run dev -- --port {port}",
        "url": f"http://localhost:{port}",
        "pages": ["/"],
        "context": context,
    }


def edit(m, name, old, new):
    text = m.read(name)
    assert old in text
    m.write({name: text.replace(old, new)})


def size_of(picture):
    return struct.unpack(">II", Path(picture).read_bytes()[16:24])


def start_own_server(m, preview):
    """The person's development server, outside any workspace. End it by its process group."""
    quiet = {"NEXT_TELEMETRY_DISABLED": "1", "npm_config_update_notifier": "false"}
    server = m.spawn("bash", "-c", preview["command"], env=quiet, start_new_session=True)
    wait_until(lambda: is_listening(preview), 120)
    return server


def is_listening(preview):
    try:
        socket.create_connection(("localhost", int(preview["url"].rpartition(":")[2]))).close()
    except OSError:
        return False
    return True


def call(m, action, *values, env=None):
    """Runs a function of page_driver.py. The start is HEAD, and the new tree is the folder."""
    env = {"PYTHONPATH": str(PLUGIN), **(env or {})}
    done = m.run("python3", "-B", DRIVER, action, stdin=json.dumps(values), env=env)
    return json.loads(done.stdout)


def compare(m, preview, *pages, env=None):
    told = call(m, "compare", preview, pages, str(m.top / "pictures"), env=env)
    return SimpleNamespace(**{**told, "pictures": [Picture(*each) for each in told["pictures"]]})


def run_script(m, preview, script, env=None):
    """Its exit code and output."""
    return call(m, "run_script", preview, script, env=env)
