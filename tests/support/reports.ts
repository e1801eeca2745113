import assert from "node:assert/strict";
import Ajv from "ajv";
import schema from "../../docs/report.schema.json" with { type: "json" };

const validate = new Ajv({ allowUnionTypes: true }).compile(schema);

/** Parses a report, and holds it to the published schema. */
export function parseReport(text) {
  const report = JSON.parse(text);
  assert.ok(validate(report), `${JSON.stringify(validate.errors)}\n${text}`);
  return report;
}
