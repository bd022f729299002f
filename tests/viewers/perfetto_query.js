/* usage: node perfetto_query.js FOLDER TRACE SQL...
 * Loads TRACE in Perfetto's trace processor, whose web worker is in FOLDER, and prints the rows of
 * each query as JSON. The worker speaks protobuf (trace_processor.proto) over a message port. */
"use strict";

const fs = require("fs");
const vm = require("vm");

const METHOD = { append: 1, finish: 2, query: 3 };
const CELL = { integer: 2, real: 3, text: 4 };

function varint(value) {
  const bytes = [];
  for (; value > 127; value = Math.floor(value / 128)) bytes.push((value % 128) + 128);
  return Buffer.from([...bytes, value]);
}

function field(number, value) {
  if (typeof value === "number") return Buffer.concat([varint(8 * number), varint(value)]);
  return Buffer.concat([varint(8 * number + 2), varint(value.length), value]);
}

class Reader {
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  varint() {
    for (let value = 0n, shift = 0n; ; shift += 7n) {
      const byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return Number(BigInt.asIntN(64, value));
    }
  }

  take(size) {
    return this.bytes.subarray(this.at, (this.at += size));
  }
}

/** @returns {function(number): Array} the values of a field of the message */
function decode(bytes) {
  const reader = new Reader(bytes);
  const fields = [];
  while (reader.at < bytes.length) {
    const tag = reader.varint();
    const fixedSize = { 1: 8, 5: 4 }[tag & 7];
    const value = tag & 7 ? reader.take(fixedSize ?? reader.varint()) : reader.varint();
    (fields[tag >> 3] ??= []).push(value);
  }
  return (number) => fields[number] ?? [];
}

function cellsOf(batch) {
  const joined = (number) => Buffer.concat(batch(number));
  const integers = new Reader(joined(2));
  const reals = new Reader(joined(3));
  const texts = joined(5).toString().split("\0").values();
  return Array.from(joined(1), (type) => {
    if (type === CELL.integer) return integers.varint();
    if (type === CELL.real) return reals.take(8).readDoubleLE();
    return type === CELL.text ? texts.next().value : null;
  });
}

class Processor {
  constructor() {
    this.sequence = 0;
    this.port = { postMessage: (bytes) => this.replies.push(Buffer.from(bytes)) };
    globalThis.onmessage({ data: this.port });
  }

  /** Arguments have field numbers from 100, and results the same from 200. */
  call(method, number, argument) {
    const parts = [field(1, this.sequence++), field(2, method)];
    if (argument) parts.push(field(100 + number, argument));
    this.replies = [];
    this.port.onmessage({ data: new Uint8Array(field(1, Buffer.concat(parts))) });
    const replies = decode(Buffer.concat(this.replies))(1);
    const results = replies.flatMap((reply) => decode(reply)(200 + number)).map(decode);
    const error = results.map((result) => result(2).join("")).join("");
    if (error) throw new Error(error);
    return results;
  }

  load(bytes) {
    this.call(METHOD.append, 1, bytes);
    this.call(METHOD.finish, 2);
  }

  query(sql) {
    const results = this.call(METHOD.query, 3, field(1, Buffer.from(sql)));
    const width = results[0](1).length;
    const cells = results.flatMap((result) => result(3).map(decode).flatMap(cellsOf));
    const row = (_, index) => cells.slice(index * width, (index + 1) * width);
    return Array.from({ length: cells.length / width }, row);
  }
}

const [folder, trace, ...queries] = process.argv.slice(2);

// Enough of a worker's surroundings for it to start, and to get its WebAssembly from the disk.
Object.assign(globalThis, {
  self: globalThis,
  location: { href: "file:///" },
  importScripts() {},
  XMLHttpRequest: class {
    response = fs.readFileSync(`${folder}/trace_processor.wasm`);
    open() {}
    send() {}
  },
});
// The processor logs to the console, and standard output is for the rows.
console.log = console.error;
vm.runInThisContext(fs.readFileSync(`${folder}/engine_bundle.js`, "utf8"));

// It gives no sign of being ready, but then leaves nothing for Node.js to wait for.
process.once("beforeExit", () => {
  const processor = new Processor();
  processor.load(fs.readFileSync(trace));
  process.stdout.write(JSON.stringify(queries.map((sql) => processor.query(sql))));
});
