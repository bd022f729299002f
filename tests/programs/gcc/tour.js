// Visits much of Duktape in few calls, and the same ones each time.
/* global DataView, Duktape, Proxy, Uint8Array */
var seen = [];

function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
seen.push(fib(11));

var words = "the quick brown fox jumps over the lazy dog".split(/\s+/);
seen.push(words.slice().sort().map(function (word) { return word.toUpperCase(); }).join("-"));
seen.push(words.join(" ").replace(/(\w)(\w*)/g, "$2$1ay"), encodeURIComponent("\u00e9 \u4e16"));
seen.push(JSON.stringify(JSON.parse('{"a": [1, 2.5e3, null, {"b": "\\u0041"}], "c": true}')));
seen.push((0.1 + 0.2).toString(), (255).toString(16), Math.PI.toFixed(5), parseFloat("1e-7"));
seen.push(new Date(Date.UTC(2001, 1, 3)).toISOString());

for (var i = 0; i < 5; i++) {
    try {
        if (i % 2)
            null.field;
        JSON.parse("[" + i);
    } catch (error) {
        seen.push(error.name);
    } finally {
        seen.push(i);
    }
}

var shape = Object.create({ get area() { return this.side * this.side; } }, { side: { value: 4 } });
var proxy = new Proxy(shape, { get: function (target, key) { return target[key] + 1; } });
seen.push(proxy.area, Object.keys(Object.freeze({ x: 1, y: 2 })), fib.bind(null, 5)());

var bytes = new Uint8Array([3, 1, 4, 1, 5, 9, 2, 6]);
seen.push(new DataView(bytes.buffer).getUint16(2), Duktape.enc("base64", bytes));

var counter = new Duktape.Thread(function (n) {
    for (;;)
        Duktape.Thread.yield(n++);
});
seen.push(Duktape.Thread.resume(counter, 7), Duktape.Thread.resume(counter));

Duktape.gc();
seen.join(" ");
