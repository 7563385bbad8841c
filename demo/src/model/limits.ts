/** Rows read by one scan of the grid. */
export const BLOCK_ROWS = 100
export const MAX_BLOCKS_KEPT = 50
/** A top-k holds `offset + limit` rows, so a sorted view ends here. */
export const MAX_SORTED_ROWS = 10_000
/** A wider table opens on its first columns; the column list adds the others. */
export const DEFAULT_COLUMNS = 40
/** Files whose footers feed the column list and the byte map. */
export const MAX_DESCRIBED_FILES = 200
export const MAX_LATENCY = 300
/** The longest list or table in a panel. */
export const MAX_LISTED = 300
export const MAX_CELL_CHARACTERS = 200
export const MAX_DETAIL_CHARACTERS = 20_000
