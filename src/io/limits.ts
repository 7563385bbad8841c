const MIB = 1024 * 1024

export const DEFAULT_RETRIES = 6
/** For a host that has never answered: a CORS refusal or a wrong name should fail within about two seconds. */
export const UNANSWERED_RETRIES = 4
export const DEFAULT_IDLE_TIMEOUT = 20_000
export const DEFAULT_PREAD_MAX_SIZE = 4 * MIB
/** A host that asks for a longer wait gets an error instead, in milliseconds. */
export const MAX_RETRY_AFTER = 60_000
/** One read's buffer. */
export const MAX_READ_BYTES = 2 ** 31 - 1
/** Versions of files for which a client remembers when they were last confirmed. */
export const MAX_CONFIRMED_FILES = 4096
/** Idle hosts whose speed a client remembers. */
export const MAX_HOST_QUEUES = 256
