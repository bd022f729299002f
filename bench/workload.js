/* A mix of calls, sorting, objects, JSON and regular expressions, in the ES5 that Duktape runs. */
/* global rounds */
var seed = 1;

function random() {
  seed = (seed * 16807) % 2147483647;
  return seed;
}

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function makeOrders(count) {
  var orders = [];
  for (var i = 0; i < count; i++) {
    orders.push({ id: i, customer: 'customer-' + (random() % 97), cents: random() % 10000 });
  }
  return orders;
}

function totalsByCustomer(orders) {
  var totals = {};
  orders.forEach(function (order) {
    totals[order.customer] = (totals[order.customer] || 0) + order.cents;
  });
  return totals;
}

function round() {
  var text = JSON.stringify(makeOrders(1000));
  var orders = JSON.parse(text);
  var names = Object.keys(totalsByCustomer(orders)).sort();
  var matches = text.replace(/customer-(\d+)/g, 'c$1').match(/c\d+/g);
  return fibonacci(20) + names.join().length + matches.length;
}

function main() {
  var checksum = 0;
  for (var i = 0; i < rounds; i++) {
    checksum += round();
  }
  return 'checksum ' + checksum;
}

main();
