const MIB = 2 ** 20

/** What a runtime can afford. Its entry hands these to the `Platform`, and a run finds them on its I/O session. */
export interface Limits {
  /** The most that all queries of a client may hold for their groups, sorted rows and table plans. */
  stateBytes: number
  /** The largest file to download whole from a host that serves no ranges. */
  downloadBytes: number
  /** One metadata file of a table that is read whole, or one deletion vector. */
  metadataBytes: number
  /** The requests that may wait for a response at once, where the runtime caps them: for all hosts, or for HTTP/1.1. */
  connections?: { count: number; of: 'all' | 'http1' }
  /** Whether the data cache is on unless the user turns it off. */
  cachesData: boolean
  /** Whether a run may wait for bytes that another run is fetching. */
  sharesRequests: boolean
}

export const NODE_LIMITS: Limits = {
  stateBytes: 2048 * MIB,
  downloadBytes: 128 * MIB,
  metadataBytes: 256 * MIB,
  cachesData: false,
  sharesRequests: true,
}

export const BROWSER_LIMITS: Limits = {
  ...NODE_LIMITS,
  stateBytes: 512 * MIB,
  connections: { count: 6, of: 'http1' },
  cachesData: true,
}

/** A Cloudflare isolate has 128 MB for all its requests, and I/O dies with the request that began it. */
export const WORKER_LIMITS: Limits = {
  stateBytes: 32 * MIB,
  downloadBytes: 32 * MIB,
  metadataBytes: 32 * MIB,
  connections: { count: 6, of: 'all' },
  cachesData: false,
  sharesRequests: false,
}
