import { clickhouse } from "../../support/stores.ts";
import { conformance } from "../conformance.ts";

// Over a long value from a subquery, this old server works for many seconds.
const text = (bytes) => `arrayStringConcat(arrayMap(i -> '${"x".repeat(1000)}', range(${bytes / 1000})))`;

conformance({ ...clickhouse, text });
