import { sqlite } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(sqlite);
