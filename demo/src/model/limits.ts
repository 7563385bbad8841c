/** Rows read by one scan of the grid. */
export const BLOCK_ROWS = 100
export const MAX_BLOCKS_KEPT = 50
/** A wider table opens on its first columns; the column list adds the others. */
export const DEFAULT_COLUMNS = 40
/** A link gives more columns than fit this many characters by their numbers. */
export const MAX_COLUMN_NAMES_LENGTH = 400
/** Servers refuse much longer addresses, so a longer view goes after the `#`, which is not sent. */
export const MAX_SEARCH_LENGTH = 4000
/** Files whose footers feed the column list and the byte map. */
export const MAX_DESCRIBED_FILES = 200
/** Text files whose columns are compared with each other's. */
export const MAX_COMPARED_TEXT_FILES = 20
export const MAX_DROPPED_FILES = 10_000
/** Summaries or a chart that cost more than this wait for a click. */
export const MAX_UNASKED_BYTES = { remote: 4e6, local: 100e6 }
/** So do those over more rows than this, however few bytes hold them. */
export const MAX_UNASKED_ROWS = 20e6
/** The library's default cache keeps this much between two statements, with room to spare. */
export const MAX_CACHED_BYTES = 56e6
export const MAX_IMAGES = 24
export const MAX_CHART_BARS = 25
export const MAX_CHART_POINTS = 5000
export const MAX_LATENCY = 300
/** The longest list or table in a panel. */
export const MAX_LISTED = 300
export const MAX_CELL_CHARACTERS = 200
/** A longer value shows this much until all of it is asked for. */
export const MAX_DETAIL_CHARACTERS = 20_000
