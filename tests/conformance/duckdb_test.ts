import { duckdb } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(duckdb);
