// A browser with a fresh profile and no outside network, and one page of the app open in it.
"use strict";

const os = require("node:os");
const { setTimeout: sleep } = require("node:timers/promises");
const { isListening, portOf } = require("./app.cjs");
const inside = require("./inside.cjs");

const LOAD_MS = 60_000; // A development server compiles a page when it is first asked for.
const SETTLE_MS = 15_000;
const QUIET_MS = 300;
const BLANK_MS = 2_000;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

// Routing does not see redirects, sockets or the browser's own requests. These rules do.
function resolverRules(plan) {
  if (plan.ownLoopback) {
    return "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1";
  }
  // The other ports of a shared loopback are the person's. The first rule that matches decides.
  const app = `${new URL(plan.url).hostname}:${portOf(plan.url)}`;
  return `MAP ${app} ${app}, MAP * ~NOTFOUND`;
}

function launch(plan) {
  return require(plan.playwright).chromium.launch({
    executablePath: plan.browser,
    args: [`--host-resolver-rules=${resolverRules(plan)}`, "--no-proxy-server"],
    // Whatever its profile, Chromium on Linux keeps crash reports under XDG_CONFIG_HOME.
    // It makes a socket in TMPDIR, for which a workspace's own folder has too long a path.
    env: { ...process.env, XDG_CONFIG_HOME: os.tmpdir(), TMPDIR: "/tmp" },
  });
}

class Tab {
  status = 0; // Of the document that it shows.
  pending = new Set();
  keptIn = new WeakSet(); // The requests that were not let out.
  lastActive = Date.now();

  // `outside` is given the route of each request that may not go out.
  static async open(browser, plan, viewport, outside) {
    const context = await browser.newContext({
      viewport,
      baseURL: plan.url,
      ignoreHTTPSErrors: true,
      reducedMotion: "reduce",
      serviceWorkers: "block", // Their requests would escape routing.
    });
    await context.addCookies(plan.cookies ?? []);
    const tab = new Tab(plan, await context.newPage());
    await context.route(
      (url) => url.origin !== new URL(plan.url).origin,
      async (route) => {
        if (await tab.isOfApp(route.request().url())) return route.continue();
        tab.pending.delete(route.request());
        tab.keptIn.add(route.request());
        return outside(route);
      },
    );
    return tab;
  }

  constructor(plan, page) {
    this.plan = plan;
    this.page = page;
    page.on("request", (request) => {
      // The requests of a document that is left are not always reported as ended.
      if (this.isDocument(request)) this.pending.clear();
      if (!["eventsource", "media"].includes(request.resourceType())) this.pending.add(request);
    });
    page.on("requestfinished", (request) => this.finished(request));
    page.on("requestfailed", (request) => this.finished(request));
    page.on("response", (response) => {
      if (this.isDocument(response.request())) this.status = response.status();
    });
  }

  // On a loopback of our own, whatever listens was started by the preview command.
  async isOfApp(address) {
    const isLoopback = LOOPBACK.includes(new URL(address).hostname);
    return this.plan.ownLoopback && isLoopback && isListening(address);
  }

  isDocument(request) {
    return request.isNavigationRequest() && request.frame() === this.page.mainFrame();
  }

  finished(request) {
    this.pending.delete(request);
    this.lastActive = Date.now();
  }

  async go(path) {
    // `load` would wait for outside requests, and a reload can interrupt any wait but this one.
    await this.page.goto(this.plan.url + path, { waitUntil: "commit", timeout: LOAD_MS });
    await this.settle();
    if (this.status < 400 && (await this.isBlank())) {
      const deadline = Date.now() + BLANK_MS;
      while (Date.now() < deadline && (await this.isBlank())) await sleep(100);
      await this.settle();
    }
  }

  // Waits until nothing is being fetched or computed. A page that polls is given up on.
  async settle() {
    this.lastActive = Date.now();
    const deadline = Date.now() + SETTLE_MS;
    while (Date.now() < deadline) {
      const isIdle = await this.page.evaluate(inside.idle).catch(() => false); // It may reload.
      if (isIdle && !this.pending.size && Date.now() - this.lastActive >= QUIET_MS) return;
      await sleep(50);
    }
  }

  isBlank() {
    return this.page.evaluate(inside.isBlank).catch(() => true);
  }

  // The text of a development server's overlay for a build error, or "".
  buildError() {
    return this.page.evaluate(inside.buildError);
  }

  async isBroken() {
    return this.status >= 500 || Boolean(await this.buildError()) || this.isBlank();
  }

  close() {
    return this.page.context().close();
  }
}

module.exports = { launch, LOOPBACK, Tab };
