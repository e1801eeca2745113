import { chdb } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(chdb);
