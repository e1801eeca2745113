import { postgres } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(postgres);
