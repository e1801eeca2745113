import { mysql } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(mysql);
