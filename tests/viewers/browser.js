/* usage: node browser.js CHROMIUM
 * A remote control for one tab. Each line of input is JSON, ["mouse.click", 10, 20], naming a method
 * of Playwright's page. The line printed in answer holds its result, and anything untoward so far:
 * errors, dialogs and requests. */
"use strict";

const { chromium } = require("playwright-core");
const readline = require("readline");

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

async function main() {
  const browser = await chromium.launch({ executablePath: process.argv[2], args: QUIET });
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true });
  const troubles = [];
  page.setDefaultTimeout(100000);
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
  page.on("dialog", (dialog) => {
    troubles.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...values] = JSON.parse(line);
    const [method, part] = name.split(".").reverse();
    let result = null;
    try {
      result = await (part ? page[part] : page)[method](...values);
      await page.evaluate("new Promise(requestAnimationFrame)");
    } catch (error) {
      troubles.push(error.message);
    }
    console.log(JSON.stringify({ result: method === "goto" ? null : result, troubles }));
    troubles.length = 0;
  }
  await browser.close();
}

main();
