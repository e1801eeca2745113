import { liveOrStandIn } from "../support/api_stores.ts";
import { conformance } from "./suite.ts";

conformance(await liveOrStandIn("snowflake"));
