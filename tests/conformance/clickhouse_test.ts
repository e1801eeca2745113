import { clickhouse } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(clickhouse);
