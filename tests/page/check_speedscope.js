// check_speedscope.js FILE: fails unless the file fits speedscope's own schema.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";

const schema = createRequire(import.meta.url)("speedscope/dist/release/file-format-schema.json");
const validator = new Ajv({ strict: false });
assert.ok(validator.validate(schema, JSON.parse(readFileSync(process.argv[2], "utf8"))), validator.errorsText());
