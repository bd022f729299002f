/* usage: node browser.js chromium|firefox EXECUTABLE
 * A remote control for one tab. Each line of input is JSON, ["mouse.click", 10, 20], naming a method
 * of Playwright's page. The line printed in answer, once the page is no longer busy, holds its
 * result and anything untoward so far: errors, dialogs, and requests but to the page's own server. */
"use strict";

const { chromium, firefox } = require("playwright-core");
const readline = require("readline");

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
/** No name resolves, so nothing but a server on loopback can be reached. */
const NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
const FIREFOX_PREFERENCES = { "network.dns.disabled": true };

const SETTLED = `new Promise((resolve) => {
  const look = () => (document.querySelector("[aria-busy=true]") ? setTimeout(look, 10) : requestAnimationFrame(resolve));
  requestAnimationFrame(look);
})`;

/** From version 1.65, Playwright sends a command that Firefox ESR 153 does not know. */
function launch(kind, executablePath) {
  if (kind === "chromium") return chromium.launch({ executablePath, args: [...QUIET, NO_NAMES] });
  return firefox.launch({
    executablePath,
    channel: "moz-firefox",
    firefoxUserPrefs: FIREFOX_PREFERENCES,
  });
}

/** Methods of our own, for Chromium. */
const fingers = {
  /** @param {Array<Array<[number, number]>>} steps where each finger is at each step */
  async move(page, steps) {
    const session = await page.context().newCDPSession(page);
    const send = (type, points) =>
      session.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: points.map(([x, y], id) => ({ x, y, id })),
      });
    for (const [at, points] of steps.entries()) await send(at ? "touchMove" : "touchStart", points);
    await send("touchEnd", []);
    await session.detach();
  },
};

async function main() {
  const browser = await launch(...process.argv.slice(2));
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  const troubles = [];
  const isExpected = (request) =>
    request.isNavigationRequest() ||
    request.url() === "data:," ||
    (page.url().startsWith("http:") && request.url().startsWith(page.url().split("#")[0]));
  page.setDefaultTimeout(30000);
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("request", (request) => isExpected(request) || troubles.push(request.url()));
  page.on("dialog", (dialog) => {
    troubles.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...values] = JSON.parse(line);
    const [method, part] = name.split(".").reverse();
    let result = null;
    try {
      result = await (part === "fingers"
        ? fingers[method](page, ...values)
        : (part ? page[part] : page)[method](...values));
      await page.evaluate(SETTLED);
      const problem = await page.evaluate("document.getElementById('problem')?.textContent");
      if (problem) troubles.push(problem);
    } catch (error) {
      troubles.push(error.message);
    }
    const hasResult = !["goto", "reload", "goBack", "screenshot"].includes(method);
    console.log(JSON.stringify({ result: hasResult ? result : null, troubles }));
    troubles.length = 0;
  }
  await browser.close();
}

main();
