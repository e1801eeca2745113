/**
 * For a test in which something must happen before the deadline does. The deadline counts from the start of the
 * process, which on a busy machine can take over a second to send its first statement.
 */
export const SHORT_DEADLINE = { SQL_TIMEOUT_SECS: 3 };
