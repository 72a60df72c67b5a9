import pytest

from review_loop.browser.routes import MOST_PAGES, dynamic_routes, is_instance, pages_for


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("app/page.tsx", "/"),
        ("app/layout.tsx", "/"),
        ("src/app/(shop)/cart/page.jsx", "/cart"),
        ("app/inbox/@list/page.tsx", "/inbox"),
        ("app/docs/[[...slug]]/page.mdx", "/docs"),
        ("app/größe/page.tsx", "/gr%C3%B6%C3%9Fe"),
        ("pages/index.tsx", "/"),
        ("pages/_app.tsx", "/"),
        ("src/pages/blog/index.js", "/blog"),
        ("src/routes/+page.svelte", "/"),
        ("src/routes/(app)/[[lang]]/cart/+page@.svelte", "/cart"),
        ("src/routes/cart/+page.server.ts", "/cart"),
        ("pages/cart.vue", "/cart"),
        ("app/pages/(shop)/cart.vue", "/cart"),
        ("src/pages/about.astro", "/about"),
        ("src/pages/posts/first.md", "/posts/first"),
        ("index.html", "/"),
        ("help/index.html", "/help/"),
        ("public/terms of use.html", "/terms%20of%20use.html"),
    ],
)
def test_a_file_routes_to_its_page(path, page):
    assert pages_for([path], ".") == [page]
    assert pages_for([f"apps/web/{path}", f"apps/website/{path}"], "./apps/web/") == [page]


@pytest.mark.parametrize(
    "path",
    """app/items/[id]/page.tsx app/api/cart/route.ts app/cart/Button.tsx app/_draft/page.tsx
    app/@modal/(.)photo/page.tsx app/cart/page.test.tsx pages/api/cart.ts pages/[...all].vue
    pages/404.tsx pages/cart.test.tsx pages/cart.module.css src/pages/Home.tsx
    src/pages/feed.xml.ts src/pages/_part.astro src/routes/cart/+server.ts src/routes/Cart.svelte
    src/app.html src/app/cart.component.html shop/templates/cart.html _includes/top.html
    components/pages/cart.tsx shop.py caf\udce9.html""".split(),
    ids=ascii,
)
def test_other_files_route_nowhere(path):
    assert pages_for([path], ".") == []


def test_pages_are_bounded_and_the_shallowest_come_first():
    changed = [f"app/a/{number}/page.tsx" for number in range(50)]
    found = pages_for([*changed, "app/page.tsx", "app/layout.tsx"], ".")
    assert (len(found), found[:2]) == (MOST_PAGES, ["/", "/a/0"])


def test_a_dynamic_route_is_known_by_its_instances():
    assert dynamic_routes(["app/items/[id]/page.tsx", "app/page.tsx"], ".") == ["/items/[id]"]
    assert is_instance("/items/7?tab=a", "/items/[id]")
    assert is_instance("/docs/a/b", "/docs/[...path]")
    assert not is_instance("/items/7/edit", "/items/[id]")
