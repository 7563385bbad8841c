export const MAX_REDIRECTS = 10
/** New targets of one redirect that may be refused in a row. */
export const RESOLVE_TRIES = 4
/** Requests spent on finding a size that the host states inconsistently. */
export const MAX_SIZE_PROBES = 6
/** Hosts whose capabilities one store remembers. */
export const MAX_HOSTS = 256
/** Files of which one store remembers where they redirect to, and whether a browser can read their ranges. */
export const MAX_WATCHED_FILES = 4096
