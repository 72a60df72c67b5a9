// Starts the app and visits its pages. Usage: node visit.cjs PLAN_FILE
// What it observes goes to the plan's folder, as pictures and seen.json, which is an `AppRun` of
// browser/visiting.py.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { App } = require("./app.cjs");
const { Look } = require("./look.cjs");
const { launch } = require("./tab.cjs");

// A page in an endless loop answers nothing, and has no timeout of its own.
const PAGE_MS = 100_000;

const plan = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const app = new App(plan);
const run = { visits: [] };

// An app may log its cookies, and a short value, such as a theme's name, is no secret.
function withoutCookies(key, text) {
  if (typeof text !== "string") return text;
  const secret = (plan.cookies ?? []).filter(({ value }) => value.length >= 12);
  return secret.reduce((masked, { value }) => masked.replaceAll(value, "***"), text);
}

// After each step, so that a timeout loses only the pages that were not reached.
function save() {
  const file = path.join(plan.folder, "seen.json");
  const ofApp = { output: app.output, exited: app.failed, port_taken: app.portTaken };
  fs.writeFileSync(`${file}.draft`, JSON.stringify({ ...run, ...ofApp }, withoutCookies));
  fs.renameSync(`${file}.draft`, file);
}

function looksBroken(view) {
  return Boolean(view.failure || view.status >= 500 || view.build_error || view.blank);
}

async function observe(look, page, width) {
  const seen = await look.load(page);
  if (seen.failure) return seen;
  const picture = `${run.visits.length}-${width}.png`;
  // A picture of bare HTML would show faults that no user sees.
  if (!seen.lacks_styles) {
    await look.photograph(path.join(plan.folder, picture), looksBroken(seen));
  }
  if (!looksBroken(seen)) seen.problems.push(...(await look.inspect()));
  return { ...seen, picture };
}

async function view(browser, page, viewport) {
  const { width } = viewport;
  const look = await Look.open(browser, plan, viewport);
  const timeout = sleep(PAGE_MS).then(() => ({ failure: "timeout" }));
  try {
    return { width, ...(await Promise.race([observe(look, page, width), timeout])) };
  } catch (error) {
    return { width, failure: error.message.split("\n")[0] };
  } finally {
    await look.tab.close();
  }
}

function agree(one, other) {
  const gist = (seen) => {
    const problems = (seen.problems ?? []).filter(([kind]) => kind !== "overflow");
    const told = problems.map(([kind, text]) => (kind === "accessibility" ? kind : text));
    return JSON.stringify([looksBroken(seen), told]).replace(/\d+/g, "");
  };
  return gist(one) === gist(other);
}

async function views(browser, page) {
  const [phone, desktop] = plan.viewports;
  const first = await view(browser, page, phone);
  if (first.failure === "timeout") return [first];
  const second = await view(browser, page, desktop);
  if (agree(first, second)) return [first, second];
  // The first load makes the server compile, which can fail requests and reload the page.
  let narrow = await view(browser, page, phone);
  // A crash blocks the change, so it counts only when it has been seen twice.
  if (looksBroken(narrow) && !looksBroken(first)) narrow = await view(browser, page, phone);
  return [narrow, looksBroken(second) ? await view(browser, page, desktop) : second];
}

async function visit(browser, page) {
  app.forget();
  const seen = await views(browser, page);
  run.visits.push({ page, views: seen, output: app.recent, ended_app: app.failed });
  save();
}

async function main() {
  const [browser, started] = await Promise.all([launch(plan), app.start()]);
  run.started = started;
  if (started) run.login_failure = await app.signIn();
  save();
  for (const page of started ? plan.pages : []) {
    if (!app.ended) await visit(browser, page);
  }
  await browser.close();
}

main()
  .catch((error) => {
    run.browser_failure = error.message;
    save();
  })
  .finally(() => process.exit());
