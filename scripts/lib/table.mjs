/**
 * Prints a Markdown table, which reads in a terminal and pastes into the docs.
 * @param {string[][]} rows The heading first.
 */
export function printTable([heading, ...rows]) {
  const widths = heading.map((_, column) => Math.max(3, ...[heading, ...rows].map((row) => row[column].length)));
  for (const row of [heading, widths.map((width) => "-".repeat(width)), ...rows]) {
    console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`);
  }
}
