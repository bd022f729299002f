/* What the page and the SVG flame graph share: quantities in words, and searching for names. */
/* exported formatCount, formatPercent, formatValue, formatTime, compileSearch */
"use strict";

const UNITS = {
  nanoseconds: { step: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
};

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString("en-US");
}

/** @param {number} part @param {number} whole */
function formatPercent(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** Three significant digits. @param {number} value @param {string} unit */
function formatValue(value, unit) {
  if (!UNITS[unit]) return formatCount(value);
  const { step, names } = UNITS[unit];
  let power = 0;
  for (; value >= 999.5 && power < names.length - 1; power++) value /= step;
  const decimals = power === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${names[power]}`;
}

/** @param {number} ns */
function formatTime(ns) {
  return formatValue(ns, "nanoseconds");
}

/**
 * Plain text, since C++ names are full of punctuation; /between slashes/, a regular expression.
 * @param {string} query
 * @returns {?function(string): boolean} null if there is nothing to look for
 */
function compileSearch(query) {
  if (!query) return null;
  if (/^\/.+\/$/s.test(query)) {
    try {
      const pattern = new RegExp(query.slice(1, -1), "i");
      return (name) => pattern.test(name);
    } catch {
      // Half typed: take it as text.
    }
  }
  const text = query.toLowerCase();
  return (name) => name.toLowerCase().includes(text);
}
