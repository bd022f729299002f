/* usage: node chdb_server.js PORT. Puts chdb, a current ClickHouse engine with no server of its
 * own, behind as much of the HTTP interface as luge uses. Its data goes in the current folder. */
"use strict";

const { Session } = require("chdb");
const fs = require("fs");
const http = require("http");
const { buffer } = require("stream/consumers");

const session = new Session("data");

async function answer(parameters, body) {
  session.query(`USE \`${parameters.get("database") ?? "default"}\``);
  for (const [name, value] of parameters) {
    if (!["database", "query", "wait_end_of_query"].includes(name)) {
      session.query(`SET ${name} = ${value}`);
    }
  }
  let sql = body.toString();
  if (parameters.has("query")) {
    fs.writeFileSync("rows", body);
    sql = parameters.get("query").replace(" FORMAT ", " FROM INFILE 'rows' FORMAT ");
  }
  return (await session.queryAsync(sql, { format: "TabSeparated" })).bytes();
}

// The session has one current database, so requests take turns.
let turn = Promise.resolve();

http
  .createServer(async (request, response) => {
    const body = await buffer(request);
    turn = turn
      .then(() => answer(new URL(request.url, "http://localhost").searchParams, body))
      .then(
        (bytes) => response.end(bytes),
        (error) => response.writeHead(500).end(error.message.replace(/^.*?(?=Code: )/s, "")),
      );
  })
  .listen(Number(process.argv[2]), "127.0.0.1");
