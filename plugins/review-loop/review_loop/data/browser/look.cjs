// Loads one page at one width, and says what was observed. The judging is done in browser/.
"use strict";

const fs = require("node:fs");
const inside = require("./inside.cjs");
const { LOOPBACK, Tab } = require("./tab.cjs");

const MOST_EVENTS = 200;
const MOST_ELEMENTS = 5000;
const MOST_TEXT = 20_000;
const LONGEST_SIDE = 2000;
const LARGEST_PICTURE = 1024 * 1024;
// The page gave the request up, or the resolver's rules stopped it.
const NO_FAULT = ["net::ERR_ABORTED", "net::ERR_NAME_NOT_RESOLVED"];
// What development servers add to a page.
const TOOLBARS = [
  "nextjs-portal",
  "astro-dev-toolbar",
  "#nuxt-devtools-container",
  "vite-error-overlay",
];

// Chromium's own notes of a failed request. Those to the app are observed as requests.
const OF_THE_NETWORK =
  /^Failed to load resource|^WebSocket connection to|^\[vite\] failed to connect|net::ERR_(INTERNET_DISCONNECTED|NAME_NOT_RESOLVED)/;
// `region` faults each element of a page that has no landmarks, so any addition would be news.
const NOISY_RULES = ["region"];
const RULES_OF_STYLE = [
  "color-contrast",
  "link-in-text-block",
  "scrollable-region-focusable",
  "target-size",
];
// A page is laid out much the same without the stylesheet of a web font or an icon font.
const FONT_STYLES = /^https?:\/\/(fonts\.|use\.typekit\.)|font-?awesome|bootstrap-icons/;

// Without its stack. React's account of a failed hydration is cut to its first sentence and diff.
function gist(message) {
  const lines = message.trim().split("\n");
  const diff = lines.filter((line) => /^[+>-] {2,}\S/.test(line));
  if (diff.length) return [lines[0].split(". ")[0], ...diff].join("\n");
  return lines.filter((line) => !/^\s+at /.test(line)).join("\n");
}

function note(texts, text) {
  if (texts.size < MOST_EVENTS) texts.add(text.slice(0, MOST_TEXT));
}

// A query may hold a key or a time.
function withoutQuery(address) {
  return address.split("?")[0];
}

class Look {
  consoleErrors = new Set();
  exceptions = new Set();
  requests = new Set();
  blocked = new Set();
  blockedScripts = new Set();
  lacksStyles = false;
  lastAsked = ""; // The address of the last document that was asked for.

  static async open(browser, plan, viewport) {
    const look = new Look();
    look.tab = await Tab.open(browser, plan, viewport, (route) => look.keepIn(route));
    look.listen(look.tab.page);
    return look;
  }

  keepIn(route) {
    const request = route.request();
    const address = withoutQuery(request.url());
    if (!this.tab.isDocument(request)) note(this.blocked, address);
    if (request.resourceType() === "script") note(this.blockedScripts, address);
    // These are left unanswered, since a failure would set off errors that users never see.
    if (["fetch", "xhr", "eventsource"].includes(request.resourceType())) return;
    return route.abort("internetdisconnected");
  }

  listen(page) {
    page.on("console", (message) => {
      const isError = message.type() === "error" && !OF_THE_NETWORK.test(message.text());
      if (isError) note(this.consoleErrors, gist(message.text()));
    });
    page.on("pageerror", (error) => {
      note(this.exceptions, gist(error.name ? `${error.name}: ${error.message}` : error.message));
    });
    page.on("response", (response) => {
      if (response.status() < 400) return;
      this.noteStyles(response.request());
      this.noteRequest(response.request(), response.status());
    });
    page.on("requestfailed", (request) => {
      const { errorText } = request.failure();
      this.noteStyles(request);
      if (this.tab.keptIn.has(request) || NO_FAULT.includes(errorText)) return;
      if (LOOPBACK.includes(new URL(request.url()).hostname)) this.noteRequest(request, errorText);
    });
    page.on("request", (request) => {
      if (this.tab.isDocument(request)) this.lastAsked = request.url();
    });
  }

  noteStyles(failed) {
    this.lacksStyles ||= failed.resourceType() === "stylesheet" && !FONT_STYLES.test(failed.url());
  }

  noteRequest(request, outcome) {
    if (this.tab.isDocument(request)) return;
    const path = new URL(request.url()).pathname.slice(0, 300);
    note(this.requests, `${request.method()} ${path}: ${outcome}`);
  }

  // A path, if the address is in the app.
  relative(address) {
    const { url } = this.tab.plan;
    return `${address}/`.startsWith(`${url}/`) ? address.slice(url.length) : address;
  }

  async load(path) {
    try {
      await this.tab.go(path);
    } catch (error) {
      return { address: this.relative(this.lastAsked), failure: error.message.split("\n")[0] };
    }
    const { tab } = this;
    // After a failed navigation the tab shows the browser's own error page.
    if (!tab.page.url().startsWith("http")) {
      return { address: this.relative(this.lastAsked), failure: tab.page.url() };
    }
    const blocking = (await tab.page.evaluate(inside.blockingScripts)).map(withoutQuery);
    this.lacksStyles ||= blocking.some((address) => this.blockedScripts.has(address));
    const events = { exception: this.exceptions, console: this.consoleErrors, request: this.requests };
    return {
      address: this.relative(tab.page.url()),
      status: tab.status,
      blank: await tab.isBlank(),
      build_error: (await tab.buildError()).slice(0, MOST_TEXT),
      asks_for_password: await tab.page.evaluate(inside.asksForPassword),
      blocked: [...this.blocked],
      blocked_scripts: [...this.blockedScripts],
      lacks_styles: this.lacksStyles,
      problems: Object.entries(events).flatMap(([kind, all]) => [...all].map((one) => [kind, one])),
    };
  }

  // The problems of the page's elements. Its layout is judged only if it has its styles.
  async inspect() {
    const { page, plan } = this.tab;
    const wide = this.lacksStyles ? [] : await page.evaluate(inside.overflowing);
    const targets = wide.slice(0, MOST_ELEMENTS).map((one) => [one]);
    const overflows = await page.evaluate(inside.describe, targets);
    // Evaluated, and not added as a script, so that a content security policy cannot refuse it.
    await page.evaluate(fs.readFileSync(plan.axe, "utf8") + ";0");
    const disabled = this.lacksStyles ? [...NOISY_RULES, ...RULES_OF_STYLE] : NOISY_RULES;
    const all = await page.evaluate(inside.violations, { excluded: TOOLBARS, disabled });
    const found = all.slice(0, MOST_ELEMENTS);
    const elements = await page.evaluate(inside.describe, found.map((one) => one.selectors));
    return [
      ...overflows.map((html) => ["overflow", html]),
      ...found.map(({ rule, help }, at) => ["accessibility", `${help} (${rule}): ${elements[at]}`]),
    ];
  }

  // The whole page, with what sticks out at its side, or as much of its top as fits the limits.
  async photograph(path, withToolbars) {
    const { page } = this.tab;
    const style = withToolbars ? "" : `${TOOLBARS.join(", ")} { display: none !important; }`;
    const options = { animations: "disabled", style, fullPage: true, timeout: 15_000 };
    const clip = { x: 0, y: 0, width: LONGEST_SIDE, height: LONGEST_SIDE };
    let picture = await page.screenshot({ ...options, clip });
    if (picture.length > LARGEST_PICTURE) {
      const { height } = page.viewportSize();
      picture = await page.screenshot({ ...options, clip: { ...clip, height } });
    }
    fs.writeFileSync(path, picture);
  }
}

module.exports = { Look };
