import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "target"] },
  js.configs.recommended,
  // Scripts and tests run in Node, and pass functions to the page.
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  // What a sandbox runs is a classic script.
  { files: ["crates/**/*.js"], languageOptions: { sourceType: "script" } },
];
