import { mariadb } from "../support/stores.ts";
import { conformance } from "./suite.ts";

conformance(mariadb);
