// Starts the preview command and waits for it to answer. The workspace ends it, with all else.
"use strict";

const { execFile, spawn } = require("node:child_process");
const net = require("node:net");
const { setTimeout: sleep } = require("node:timers/promises");

const KEPT_OUTPUT = 64 * 1024;
// Some servers answer 503 while they build. One that is still doing so after this long means it.
const BUILDING_MS = 30_000;
const LOGIN_MS = 30_000;

function portOf(address) {
  const url = new URL(address);
  return Number(url.port) || (url.protocol === "https:" ? 443 : 80);
}

// On either of loopback's addresses, since `localhost` can mean both.
async function isListening(address) {
  return (await accepts("127.0.0.1", portOf(address))) || accepts("::1", portOf(address));
}

function accepts(host, port) {
  return new Promise((resolve) => {
    const socket = net.connect(port, host);
    socket.on("error", () => resolve(false));
    socket.on("connect", () => {
      socket.destroy();
      resolve(true);
    });
  });
}

// The status of an answer from the address, or 0 for none.
function statusOf(address, timeout) {
  const client = require(address.startsWith("https:") ? "node:https" : "node:http");
  const options = { timeout, rejectUnauthorized: false, autoSelectFamily: true };
  return new Promise((resolve) => {
    const request = client.get(address, options, (response) => {
      response.resume();
      resolve(response.statusCode);
    });
    request.on("timeout", () => request.destroy());
    request.on("error", () => resolve(0));
  });
}

// A framework's shell may print a greeting before the object.
function cookiesIn(printed, url) {
  try {
    const object = JSON.parse(printed.slice(printed.search(/^\s*{/m), printed.lastIndexOf("}") + 1));
    const domain = new URL(url).hostname;
    return Object.entries(object).map(([name, value]) => {
      return { name, value: `${value}`, domain, path: "/", secure: /^__(Host|Secure)-/.test(name) };
    });
  } catch {
    return [];
  }
}

class App {
  output = ""; // The end of all that it has printed.
  recent = ""; // The end of what it has printed since `forget`.
  failed = false; // It ended with an error of its own, and not by a signal.
  ended = false;
  portTaken = false;

  constructor(plan) {
    this.plan = plan;
  }

  // Resolves to whether the app answers.
  async start() {
    const isTaken = await isListening(this.plan.url);
    // On a loopback of our own, what listens already is one of the project's `services`.
    this.portTaken = isTaken && !this.plan.ownLoopback;
    if (this.portTaken) return false;
    if (!isTaken) this.spawn();
    const deadline = Date.now() + this.plan.startSeconds * 1000;
    let firstAnswer = 0;
    while (!this.ended && Date.now() < deadline) {
      const status = await statusOf(this.plan.url, Math.max(deadline - Date.now(), 1));
      if (status) firstAnswer ||= Date.now();
      if (status && (status !== 503 || Date.now() - firstAnswer > BUILDING_MS)) return true;
      await sleep(100);
    }
    await sleep(100); // For the last of its output.
    return false;
  }

  // Runs `preview.login`, and puts its cookies in the plan. Resolves to its errors if it fails.
  signIn() {
    const { login, context, url } = this.plan;
    const options = { cwd: context, env: { ...process.env, PREVIEW_URL: url }, timeout: LOGIN_MS };
    return new Promise((resolve) => {
      if (!login) return resolve("");
      execFile("bash", ["-c", login], options, (error, printed, errors) => {
        const cookies = error ? [] : cookiesIn(printed, url);
        this.plan.cookies = cookies;
        resolve(cookies.length ? "" : errors.slice(-KEPT_OUTPUT) || " ");
      }).stdin.end();
    });
  }

  spawn() {
    const child = spawn("bash", ["-c", this.plan.command], {
      cwd: this.plan.context,
      // BROWSER=none keeps a server that opens a tab out of the person's own browser.
      env: { ...process.env, BROWSER: "none", NEXT_TELEMETRY_DISABLED: "1" },
      // Vite and react-scripts exit when their input ends, so it is a pipe that stays open.
      stdio: "pipe",
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => this.heard(text));
    }
    child.on("error", (error) => {
      this.heard(error.message);
      this.ended = true;
    });
    child.on("exit", (code) => {
      // After 0 the server may be running in the background. Above 128, a shell reports a signal.
      this.ended = code !== 0;
      this.failed = code > 0 && code <= 128;
    });
  }

  heard(text) {
    this.output = (this.output + text).slice(-KEPT_OUTPUT);
    this.recent = (this.recent + text).slice(-KEPT_OUTPUT);
  }

  forget() {
    this.recent = "";
  }
}

module.exports = { App, isListening, portOf };
