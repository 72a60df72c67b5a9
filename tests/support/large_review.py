"""A change of 2,000 lines to a small shop, and what four scripted lenses say of it.

They give 50 findings. Three are advice, and the rest are 16 defects in different words and at
different places, of which 12 block. Two defects share a line.
"""

import json
from typing import NamedTuple

from .answers import answer, by_lens, finding

_CODE = {
    "orders.py": """def search(db, user, status):
    query = "SELECT * FROM orders WHERE status = '%s'" % status
    return db.execute(query).fetchall()


def page(rows, number, size=20):
    start = number * size
    return rows[start : start + size]


def cancel(order, stock):
    order["status"] = "cancelled"
    stock[order["item"]] += order["count"]


def newest(orders):
    return sorted(orders, key=lambda order: order["date"].strftime("%d.%m.%Y"))[-1]
""",
    "pay.py": """def refund(order, amount):
    order["refunded"] += amount
    return order["paid"] - order["refunded"]


def discount(cents, percent):
    return cents - cents * (percent // 100)


def charge(gateway, card, cents, log):
    log.append(f"charging {card}")
    try:
        gateway(card, cents)
    except OSError:
        pass
    return "paid"


def mean(prices):
    return sum(prices) / len(prices)
""",
    "auth.py": """import os


def is_valid(token, now):
    return token["expires"] < now


def invoice(name):
    return open(os.path.join("invoices", name)).read()
""",
    "cart.html": """<form action="/pay" method="post">
  <input name="card" placeholder="Card">
  <div onclick="pay()">Pay</div>
  <table style="width: 900px"></table>
</form>
""",
    "README.md": "Orders come in pages of 50.\n",
}
_TAX = '''def tax_in_region_{n}(cents, is_reduced=False):
    """The tax on a price in region {n}, in cents."""
    rate = REDUCED_RATES[{n}] if is_reduced else STANDARD_RATES[{n}]
    return round(cents * rate / 100)

'''
FILES = {**_CODE, "tax.py": "".join(_TAX.format(n=n) for n in range(390))}


class Defect(NamedTuple):
    severity: str
    problem: str
    fix: str
    fails: str  # A Python expression that is true while the defect is there, or nothing.
    claims: list  # Each is a lens, a file, a line and a title.


DEFECTS = [
    Defect(
        "critical",
        "status comes from the query string and is pasted into the SQL. With status set to "
        "x' OR '1'='1 the WHERE clause is always true, and a UNION reads any other table.",
        "Pass status as a bound parameter.",
        """orders.search(db(), "ann", "x' OR '1'='1")""",
        [
            ("change", "orders.py", 2, "SQL injection through status"),
            ("security", "orders.py", 3, "A visitor's text is run as part of a query"),
            ("design", "orders.py", 2, "search formats its SQL by hand"),
            ("ux", "orders.py", 1, "An apostrophe in the filter gives an error page"),
        ],
    ),
    Defect(
        "high",
        "search takes user and never uses it. Any signed-in customer who filters by a status gets "
        "the orders of every customer with that status, with their names and addresses.",
        "Add the user to the WHERE clause.",
        """len(orders.search(db(), "ann", "open")) > 1""",
        [
            ("change", "orders.py", 2, "search returns every user's orders"),
            ("security", "orders.py", 1, "No check that an order is the caller's own"),
            ("design", "orders.py", 1, "The user argument is never read"),
        ],
    ),
    Defect(
        "critical",
        "The comparison is the wrong way round. A token is accepted only after it has expired, so "
        "nobody can sign in with a new one, and a leaked old one works for ever.",
        "Return token['expires'] > now.",
        """auth.is_valid({"expires": 1}, 2)""",
        [
            ("change", "auth.py", 5, "Only expired tokens are valid"),
            ("security", "auth.py", 5, "A stolen session never ends"),
            ("ux", "auth.py", 4, "Signing in sends you back to the form"),
        ],
    ),
    Defect(
        "high",
        "name is joined to the folder as it is. A name such as ../pay.py, or an absolute path, "
        "makes invoice return any file that the server's user can read.",
        "Resolve the path, and refuse one outside invoices/.",
        """auth.invoice(os.path.abspath("pay.py"))""",
        [
            ("change", "auth.py", 9, "invoice reads any file"),
            ("security", "auth.py", 9, "Path traversal in the download"),
            ("design", "auth.py", 8, "The file name skips the shop's path rules"),
        ],
    ),
    Defect(
        "high",
        "The views count pages from 1, and page multiplies that number by the size. So the first "
        "page starts at the 21st order, and the 20 newest are on no page at all.",
        "Start at (number - 1) * size.",
        "orders.page([1, 2, 3], 1) == []",
        [
            ("change", "orders.py", 7, "Page 1 skips 20 orders"),
            ("ux", "orders.py", 8, "A short list of orders looks empty"),
            ("design", "orders.py", 6, "Pages count from 0 here, and from 1 elsewhere"),
        ],
    ),
    Defect(
        "high",
        "cancel does not look at the status first. A second click, or a retried request, puts the "
        "items back into stock again, and the shop then sells goods that it does not have.",
        "Return early if the order is cancelled already.",
        """orders.cancel({"status": "cancelled", "item": 0, "count": 1}, s := [0]) or s[0]""",
        [
            ("change", "orders.py", 13, "Cancelling twice restocks twice"),
            ("ux", "orders.py", 11, "A double click on Cancel repeats it"),
            ("security", "orders.py", 12, "A replayed request inflates the stock"),
        ],
    ),
    Defect(
        "high",
        "Nothing compares the amount with what is left to refund. Two refunds of 80 on an order "
        "of 100 both go through, and the customer gets back more than they paid.",
        "Refuse an amount over paid - refunded.",
        """pay.refund({"paid": 100, "refunded": 80}, 80) < 0""",
        [
            ("change", "pay.py", 2, "A refund can exceed the price"),
            ("security", "pay.py", 1, "Customers can drain the account"),
            ("design", "pay.py", 3, "The balance may go below zero"),
        ],
    ),
    Defect(
        "high",
        "percent // 100 is 0 for every percentage under 100. A 20% voucher on 1000 cents charges "
        "1000, while the cart says that the voucher was applied.",
        "Multiply first: cents * percent // 100.",
        "pay.discount(1000, 20) == 1000",
        [
            ("change", "pay.py", 7, "Every discount rounds to zero"),
            ("ux", "pay.py", 6, "A voucher leaves the total as it was"),
            ("design", "pay.py", 7, "Integer division comes before the product"),
        ],
    ),
    Defect(
        "high",
        "When the gateway cannot be reached, the error is dropped and charge still returns paid. "
        "The order is then shipped, though no money was taken.",
        "Let the error through, or return a failed status.",
        """pay.charge(lambda *_: open("/"), "4242", 1, []) == 'paid'""",
        [
            ("change", "pay.py", 15, "A failed charge counts as paid"),
            ("security", "pay.py", 14, "Payment fails open"),
            ("ux", "pay.py", 16, "No error is shown when the card is not charged"),
            ("design", "pay.py", 14, "OSError is swallowed"),
        ],
    ),
    Defect(
        "high",
        "The whole card number goes into the log before each charge. Logs are kept for a year and "
        "are readable by support staff, so that is a leak of every customer's card.",
        "Log only the last four digits.",
        """pay.charge(max, "4242424242", "1", log := []) and "4242424242" in log[0]""",
        [
            ("security", "pay.py", 11, "Card numbers are logged"),
            ("change", "pay.py", 11, "charge writes the card to the log"),
            ("design", "pay.py", 10, "The log bypasses the shop's masking"),
        ],
    ),
    Defect(
        "high",
        "Pay is a div with a click handler. It takes no focus and has no role, so someone with "
        "only a keyboard or a screen reader cannot finish a purchase.",
        "Use a submit button.",
        "",
        [
            ("ux", "cart.html", 3, "Pay needs a mouse"),
            ("change", "cart.html", 1, "The form has no submit button"),
            ("design", "cart.html", 3, "A div stands in for the shared button"),
        ],
    ),
    Defect(
        "high",
        "Dates are compared as day.month.year strings, so 31.01.2025 sorts after 01.06.2026, and "
        "the account page offers to repeat an order that is not the latest.",
        "Sort by the date itself.",
        "",
        [
            ("change", "orders.py", 17, "newest sorts dates as text"),
            ("ux", "orders.py", 16, "Order again shows an old order"),
            ("design", "orders.py", 17, "A display format is used as a sort key"),
        ],
    ),
    Defect(
        "medium",
        "mean([]) divides by zero. That happens on the report of a day with no sales.",
        "Return 0 for no prices.",
        "raises(lambda: pay.mean([]))",
        [
            ("change", "pay.py", 20, "mean fails on no prices"),
            ("ux", "pay.py", 19, "The empty report crashes"),
            ("security", "pay.py", 20, "An empty range gives a stack trace"),
        ],
    ),
    Defect(
        "medium",
        "The card field has only a placeholder, which a screen reader does not give as its name.",
        "Add a label.",
        "",
        [
            ("ux", "cart.html", 2, "The card field has no label"),
            ("change", "cart.html", 2, "A placeholder is the only caption"),
        ],
    ),
    Defect(
        "medium",
        "The README says 50 orders to a page, and the code gives 20.",
        "Say 20.",
        "",
        [
            ("design", "README.md", 1, "The page size is wrong"),
            ("change", "orders.py", 6, "The default size is not the documented one"),
        ],
    ),
    Defect(
        "low",
        "The empty table is 900 pixels wide, so the cart scrolls sideways on a phone.",
        "Use max-width: 100%.",
        "",
        [
            ("ux", "cart.html", 4, "The cart overflows a phone"),
            ("design", "cart.html", 4, "An inline width overrides the layout"),
        ],
    ),
]
ADVICE = [
    ("tax.py", 1, "390 tax functions could be one"),
    ("pay.py", 19, "mean belongs with the reports"),
    ("orders.py", 12, "Statuses are bare strings"),
]

_SCRIPT = """python3 - <<'END'
import os, sqlite3
import auth, orders, pay

def db():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE orders (user, status)")
    db.execute("INSERT INTO orders VALUES ('ann', 'open'), ('bob', 'open')")
    return db

def raises(call):
    try:
        call()
    except ArithmeticError:
        return True

raise SystemExit(42 if {} else 0)
END"""


def _claim(file, line, title, **fields):
    quote = FILES[file].split("\n")[line - 1].strip()
    return finding(file=file, line=line, quote=quote, title=title, **fields)


def claims_by_lens():
    """A defect's first claim has its severity and its script. The others are less sure of it."""
    lenses = {"change": [], "security": [], "design": [], "ux": []}
    for defect in DEFECTS:
        for at, (lens, *said) in enumerate(defect.claims):
            script = _SCRIPT.format(defect.fails) if defect.fails and at == 0 else None
            severity = defect.severity if at == 0 else "low"
            problem = defect.problem if at == 0 else f"{said[-1]}. {defect.problem}"
            fields = {"problem": problem, "fix": defect.fix, "reproduction": script}
            lenses[lens].append(_claim(*said, severity=severity, **fields))
    for said in ADVICE:
        fields = {"problem": "The next edit will cost more than it should.", "fix": ""}
        lenses["design"].append(_claim(*said, kind="advice", severity="high", **fields))
    return lenses


def merge(request):
    """Answers as a reviewer that tells the causes apart without a mistake."""
    cause_of = {claim[-1]: at for at, each in enumerate(DEFECTS) for claim in each.claims}
    listed = [json.loads(line) for line in request.prompt.split("\n") if line.startswith('{"id"')]
    first, duplicates = {}, []
    for each in listed:
        kept = first.setdefault(cause_of.get(each["title"], each["title"]), each["id"])
        if kept != each["id"]:
            duplicates.append({"id": each["id"], "status": "open", "reason": "", "same_as": kept})
    return answer(earlier=duplicates)


def reviewer(merge=merge):
    summary = "Adds orders, payment, sign-in and tax to the shop."
    answers = {lens: answer(*said, summary=summary) for lens, said in claims_by_lens().items()}
    return by_lens(merge=merge, **answers)
