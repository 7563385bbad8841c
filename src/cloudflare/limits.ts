import { MAX_BYTES_HELD } from '../stores/parts.ts'

const KIB = 1024
const MIB = 1024 * KIB

// An isolate has 128 MB for all its requests. Runs and caches share ISOLATE_BUDGET; the rest is for the decoder's heap,
// the code, and garbage.

export const ISOLATE_BUDGET = 64 * MIB
/** The default `memory` of one run. */
export const RUN_MEMORY = 2 * MIB
/** A run's share beside its `memory`: a row group's dictionaries, pages read in part, and the batch on its way out. */
export const RUN_OVERHEAD = 14 * MIB
export const BATCH_BYTES = 512 * KIB
/** The share of a run that only reads footers. */
export const FOOTER_SHARE = 2 * MIB
export const ROW_GROUP_BYTES = 6 * MIB
/** Added for Parquet output: the writer is a wasm instance of its own, and holds a row group. */
export const PARQUET_WRITER_SHARE = 4 * ROW_GROUP_BYTES
/** Added for an aggregate, a sort and SQL, so that small ones are not refused midway. Two such runs fit the budget. */
export const STATE_SHARE = 15 * MIB
/** A share is this much larger than the state that its run holds, since arrays are copied when they grow. */
export const STATE_HEADROOM = 1.5
/** Added for an export: the parts of its upload. */
export const UPLOAD_SHARE = MAX_BYTES_HELD
/** What a share may grow by, for a large footer or for rows whose pages are large. */
export const MAX_SHARE_GROWTH = 56 * MIB
export const MAX_DECODER_HEAP = 32 * MIB
/** Footers keep this much even while runs hold the whole budget. */
export const FOOTER_CACHE_SIZE = 4 * MIB
/** File bytes in an isolate, where `cache.data` asks for them. */
export const MAX_DATA_CACHE_SIZE = 16 * MIB

/** Milliseconds that a run waits for its share. */
export const QUEUE_TIMEOUT = 15_000
export const MAX_QUEUED = 128
export const RETRY_AFTER_SECONDS = 2

/** Of the Paid plan's 10,000 subrequests; the rest are left for cached footers and an upload's parts. */
export const MAX_REQUESTS = 9000
/** Calls to the Cache API count as subrequests too, so a run makes one for every eight that it may send, up to 32. */
export const countCacheCalls = (maxRequests = MAX_REQUESTS): number => Math.min(32, Math.floor(maxRequests / 8))

export const MAX_SHARDS = 256
/** By default, a query has a shard for each so many bytes that it reads, or files that it opens. */
export const SHARD_BYTES = 32 * MIB
export const SHARD_FILES = 250
export const SHARD_TRIES = 4
/** For all shards of a query together: the rows that their plans carry, and the results that their answers carry. */
export const MAX_SHARD_PLAN_BYTES = 16 * MIB
export const MAX_SHARD_ANSWER_BYTES = 4 * MIB

/** Bytes of a request's query string, or of its JSON body. */
export const MAX_QUERY_BYTES = 16 * KIB
export const MAX_SOURCES = 100
export const DEFAULT_PAGE_ROWS = 100
export const MAX_PAGE_ROWS = 10_000
/** A page ends with the batch that takes its JSON past this many characters. */
export const MAX_PAGE_BYTES = 2 * MIB
export const PAGE_BATCH_BYTES = 128 * KIB
/** Milliseconds that a client may take to accept one chunk of a streamed answer. */
export const CLIENT_IDLE_TIMEOUT = 60_000
/** The same, while other requests wait for memory. */
export const CONTENDED_IDLE_TIMEOUT = 3000
