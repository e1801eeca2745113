import { pgbouncer } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(pgbouncer);
