/* usage: node speedscope_check.js FILE. Fails unless FILE meets speedscope's own schema. */
"use strict";

const Ajv = require("ajv");
const fs = require("fs");
const schema = require("speedscope/dist/release/file-format-schema.json");

const validate = new Ajv({ strict: false }).compile(schema);
if (!validate(JSON.parse(fs.readFileSync(process.argv[2], "utf8")))) {
  throw new Error(JSON.stringify(validate.errors.slice(0, 10)));
}
