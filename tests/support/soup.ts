import * as fc from "fast-check";

const PIECES = [
  ..."'\"`[]\\;()$#\n\r\t .@{}e1é",
  ..."-- /* */ /*! $$ $a$ ''' E' r' @{v} @{v:INT} \\. BEGIN END CASE SELECT FORMAT".split(" "),
  "CREATE PROCEDURE ",
  "CREATE TRIGGER ",
  "DELIMITER //\n",
  "COPY t FROM stdin;\n",
  "INSERT INTO t FORMAT CSV ",
];

/** Text made of all that means something to a scanner. */
export const SOUP = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 25, size: "max" });
