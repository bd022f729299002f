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
    const text = formatValue(
      value < resolution ? resolution : Math.round(value / digit) * digit,
      unit,
    );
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

/** A test of whole texts against a pattern with *, ? and [sets]. It never backtracks far. */
function compileGlob(glob) {
  const escape = (text) => text.replace(/[^\w\s]/g, "\\$&");
  const translate = (piece) =>
    piece.replace(/\[([!^]?)([^\]]+)\]|./gs, (token, not, set) => {
      if (set) return `[${not ? "^" : ""}${set.replace(/[\\[]/g, "\\$&")}]`;
      return token === "?" ? "." : escape(token);
    });
  const pieces = glob.split(/\*+/).map(translate);
  const last = pieces.length > 1 ? `.*${pieces.pop()}` : "";
  // A lookahead gives up nothing that it has matched.
  const middle = pieces.slice(1).map((piece, at) => `(?=(.*?${piece}))(?:\\${at + 1})`);
  return new RegExp(`^${pieces[0]}${middle.join("")}${last}$`, "is");
}

/**
 * Text anywhere in a name, since C++ names are full of punctuation. With * or ? in it, also a glob
 * on the name, with or without its parameters and scopes. /Between slashes/, a regular expression.
 * @param {string} query
 * @returns {{matches?: function(string): boolean, problem?: string}} neither if it is empty
 */
function compileSearch(query) {
  query = query.trim();
  if (!query) return {};
  const [, expression] = /^\/(.+)\/i?$/s.exec(query) ?? [];
  const text = query.toLowerCase();
  const hasText = (name) => name.toLowerCase().includes(text);
  try {
    if (expression) {
      const pattern = new RegExp(expression, "i");
      return { matches: (name) => pattern.test(name) };
    }
    if (!/[*?]/.test(query)) return { matches: hasText };
    const glob = compileGlob(query);
    const forms = (name) => {
      const bare = name.replace(/(.)\(.*$/s, "$1");
      return [name, bare, bare.replace(/^.*::/s, "")];
    };
    return { matches: (name) => hasText(name) || forms(name).some((form) => glob.test(form)) };
  } catch (error) {
    return {
      problem: `Not a valid ${expression ? "regular expression" : "glob"}: ${error.message.split(": ").at(-1)}`,
    };
  }
}
