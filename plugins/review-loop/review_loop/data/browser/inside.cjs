// Functions that run inside the page. Each is sent there alone, so it can use nothing around it.
"use strict";

// A background task runs once no other is waiting, a framework's hydration included.
// `requestIdleCallback` would not do: after a click, headless Chromium may never call it.
function idle() {
  return new Promise((resolve) => {
    const tell = () => resolve(document.readyState !== "loading");
    // A global of the page's own can take the name `scheduler`.
    if (!window.scheduler?.postTask) return tell();
    window.scheduler.postTask(tell, { priority: "background" });
    setTimeout(() => resolve(false), 500);
  });
}

function isBlank() {
  // Next.js answers an uncaught exception by replacing the document with a notice of its own.
  if (!document.body || document.documentElement.id === "__next_error__") return true;
  const drawn = "img, svg, canvas, video, iframe, input, textarea, select, button";
  const shows = (element) => {
    if (element.shadowRoot && element.getClientRects().length && element.offsetHeight) return true;
    return element.matches(drawn) && element.getClientRects().length > 0;
  };
  if (document.body.innerText.trim()) return false;
  return ![...document.body.querySelectorAll("*")].some(shows);
}

function buildError() {
  const vite = document.querySelector("vite-error-overlay")?.shadowRoot;
  if (vite) {
    const parts = vite.querySelectorAll(".message-body, .file, #message-content");
    return [...parts].map((part) => part.textContent).join("\n") || "vite-error-overlay";
  }
  // These two show the same overlay for a warning or an exception, under another heading.
  const next = document.querySelector("nextjs-portal")?.shadowRoot;
  const dialog = next?.querySelector("[data-nextjs-dialog]")?.innerText ?? "";
  if (/^\s*(Build Error|Failed to compile)/m.test(dialog)) return dialog;
  const webpack = document.querySelector("#webpack-dev-server-client-overlay");
  const text = webpack?.contentDocument?.body?.innerText ?? "";
  return /^Compiled with problems[^]*^ERROR/m.test(text) ? text : "";
}

function asksForPassword() {
  const fields = [...document.querySelectorAll("input[type=password]")];
  const shown = fields.filter((field) => field.getClientRects().length);
  return shown.length === 1 && shown[0].autocomplete !== "new-password";
}

// The scripts that run before the page is drawn. Some, such as Tailwind's, make its styles.
function blockingScripts() {
  const blocks = (script) => script.src && !script.async && !script.defer && script.type !== "module";
  return [...document.scripts].filter(blocks).map((script) => script.src);
}

// Selectors of the outermost elements that make the page scroll sideways.
function overflowing() {
  const { documentElement: html, body } = document;
  const width = html.clientWidth;
  if (!body || document.scrollingElement.scrollWidth <= width + 1) return [];
  const ofViewport = getComputedStyle(html).overflowX === "visible" ? body : html;
  if (["hidden", "clip"].includes(getComputedStyle(ofViewport).overflowX)) return [];

  const isRightToLeft = getComputedStyle(body).direction === "rtl";
  const sticksOut = (box) => (isRightToLeft ? box.left < -1 : box.right > width + 1);
  const textSticksOut = (node) => {
    const range = document.createRange();
    range.selectNode(node);
    return node.nodeType === Node.TEXT_NODE && sticksOut(range.getBoundingClientRect());
  };
  const found = [];
  const search = (element, selector) => {
    const style = getComputedStyle(element);
    if (style.position === "fixed") return;
    if (element !== body && sticksOut(element.getBoundingClientRect())) return found.push(selector);
    if (element !== body && style.overflowX !== "visible") return;
    if ([...element.childNodes].some(textSticksOut)) return found.push(selector);
    [...element.children].forEach((child, index) => {
      search(child, `${selector} > :nth-child(${index + 1})`);
    });
  };
  search(body, "body");
  return found.length ? found : ["body"];
}

async function violations({ excluded, disabled }) {
  const options = { resultTypes: ["violations"], iframes: false, preload: false };
  options.rules = Object.fromEntries(disabled.map((rule) => [rule, { enabled: false }]));
  const results = await window.axe.run({ exclude: excluded.map((one) => [one]) }, options);
  return results.violations.flatMap((rule) =>
    rule.nodes.map((node) => ({ rule: rule.id, help: rule.help, selectors: node.target.flat() })),
  );
}

// The start of each element's HTML.
// A target is a list of selectors, of which all but the last lead to a shadow root.
function describe(targets) {
  return targets.map((selectors) => {
    let element = document.querySelector(selectors[0]);
    for (const inner of selectors.slice(1)) element = element?.shadowRoot?.querySelector(inner);
    return element ? element.outerHTML.slice(0, 200) : selectors.join(" ");
  });
}

module.exports = {
  idle,
  isBlank,
  buildError,
  asksForPassword,
  blockingScripts,
  overflowing,
  violations,
  describe,
};
