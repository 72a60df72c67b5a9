// Starts the app, then runs a reviewer's script and exits as it does.
// Usage: node with-app.cjs PLAN_AS_JSON SCRIPT
"use strict";

const { spawn } = require("node:child_process");
const { App } = require("./app.cjs");

const [given, script] = process.argv.slice(2);
const plan = JSON.parse(given);

async function main() {
  const app = new App(plan);
  if (!(await app.start())) {
    console.error(`${plan.notStarted}\n${app.output.slice(-1000)}`);
    process.exit(plan.notRun);
  }
  const errors = await app.signIn();
  if (errors) {
    console.error(`${plan.notSignedIn}\n${errors.slice(-1000)}`);
    process.exit(plan.notRun);
  }
  const env = {
    ...process.env,
    PREVIEW_URL: plan.url,
    PREVIEW_PAGE: require.resolve("./page.cjs"),
    PREVIEW_PLAN: JSON.stringify(plan),
  };
  const child = spawn("bash", ["-c", script], { env, stdio: "inherit" });
  child.on("exit", (code) => process.exit(code ?? plan.notRun));
}

main();
