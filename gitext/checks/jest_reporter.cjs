// A reporter for jest that writes JUnit XML to $GITEXT_REPORT, which jest cannot do by itself.
"use strict";

const fs = require("fs");
const path = require("path");

const RESULTS = { passed: "", failed: "<failure/>" };

function escapeAttribute(text) {
  // XML has no way to write most control characters.
  const allowed = text.replace(/[\x00-\x1f\ufffe\uffff]/g, " ");
  return allowed.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function formatCase(file, name, result) {
  return `<testcase classname="${escapeAttribute(file)}" name="${escapeAttribute(name)}">${result}</testcase>`;
}

function formatFile({ testFilePath, testResults, testExecError }) {
  const file = path.relative(process.cwd(), testFilePath);
  const cases = testResults.map((test) => formatCase(file, test.fullName, RESULTS[test.status] ?? "<skipped/>"));
  // A file that cannot be loaded has no tests, so the failure goes by the file's name.
  return [...cases, ...(testExecError ? [formatCase(file, file, "<error/>")] : [])].join("\n");
}

module.exports = class JUnitReporter {
  onRunComplete(_contexts, { testResults }) {
    const cases = testResults.map(formatFile).join("\n");
    fs.writeFileSync(process.env.GITEXT_REPORT, `<testsuite name="jest">\n${cases}\n</testsuite>\n`);
  }
};
