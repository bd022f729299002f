"use strict";

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["build/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-shadow": "error",
      // Names from a trace must never be read as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  {
    // The build joins these into one script, so each says what it takes from the others.
    files: ["cli/**"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["eslint.config.js", "tests/store/**", "tests/viewers/**"],
    languageOptions: { sourceType: "commonjs", globals: globals.node },
  },
  {
    // Duktape runs these.
    files: ["bench/**", "tests/programs/**"],
    languageOptions: { ecmaVersion: 5, sourceType: "script" },
  },
];
