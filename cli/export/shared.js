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

/**
 * Three significant digits, or as many as a coarse time has.
 * @param {number} value @param {string} unit @param {number} [resolution] in that unit
 */
function formatValue(value, unit, resolution = 0) {
  if (!UNITS[unit]) return formatCount(value);
  if (resolution) {
    const digit = 10 ** (String(resolution).length - 1);
    const text = formatValue(value < resolution ? resolution : Math.round(value / digit) * digit, unit);
    return (value < resolution ? "<" : "~") + text.replace(/\.0+ |(\.\d)0 /, "$1 ");
  }
  const { step, names } = UNITS[unit];
  let power = 0;
  for (; value >= 999.5 && power < names.length - 1; power++) value /= step;
  const decimals = power === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${names[power]}`;
}

/** @param {number} ns @param {number} [resolution] */
function formatTime(ns, resolution = 0) {
  return formatValue(ns, "nanoseconds", resolution);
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
