// What would make a source cheaper to read remotely, and the flags of `convert` that would do it.

import { formatBytes } from '../base/format-bytes.ts'
import { sum } from '../base/sum.ts'
import type { Dataset } from '../client/types.ts'
import type { ChunkMetadata, FileInfo, FileMetadata } from '../engine/reports.ts'
import { PAGE_BYTES, ROW_GROUP_ROWS } from '../export/parquet/limits.ts'
import { formatCount } from './terminal.ts'

/** About what a broadband link delivers in the time of one round trip. Skipping less saves nothing. */
export const ROUND_TRIP_BYTES = 1e6
const LARGE_ROW_GROUP_BYTES = 128e6
const LEAST_PAGE_BYTES = 8192
const MANY = 20

export interface Advice {
  text: string
  /** With which `convert` follows it. Absent where that takes a choice that only the user can make. */
  flags?: string[]
}

/** `metadata` is the first file's. `rowBytes` is what reading one of its rows fetches. */
export function adviseOnLayout(files: FileInfo[], { footer, rowGroups }: FileMetadata, rowBytes = 0): Advice[] {
  if (!footer)
    return [
      { text: 'Convert it to Parquet, of which a query reads only the rows and columns that it needs.', flags: [] },
    ]
  const chunks = rowGroups.flatMap((group) => group.chunks)
  const bytes = sum(rowGroups, (group) => group.bytes)
  const groupBytes = bytes / rowGroups.length
  const fileBytes = sum(files, (file) => file.size) / files.length
  const isLarge = bytes > ROUND_TRIP_BYTES
  const codecs = new Set(chunks.map(({ codec }) => codec.toUpperCase()))
  const rareCodec = [...codecs].find((codec) => /BROTLI/.test(codec))
  const hasBounds = chunks.some(({ statistics }) => statistics.min !== undefined)
  const pages = planPages(rowGroups[0]?.chunks ?? [])
  const advice: (Advice | false | undefined | '')[] = [
    chunks.some(({ length, hasPageIndex }) => length > ROUND_TRIP_BYTES && !hasPageIndex) && {
      text: 'Write a page index (in pyarrow, write_page_index=True), so that a filter or an offset can skip within a row group.',
      flags: [],
    },
    rowBytes > Math.max(ROUND_TRIP_BYTES / 2, 2 * pages.rowBytes) && {
      text: `Write smaller pages. A page is read whole, so one row costs about ${formatBytes(rowBytes)}.`,
      flags: pages.flags,
    },
    groupBytes > LARGE_ROW_GROUP_BYTES && {
      text: `Write smaller row groups. At ${formatBytes(groupBytes)} each, statistics can skip only in large steps.`,
      flags: [],
    },
    rowGroups.length > MANY &&
      groupBytes < ROUND_TRIP_BYTES &&
      footer.length > ROUND_TRIP_BYTES / 10 && {
        text: `Write larger row groups. These ${formatCount(rowGroups.length)} make a footer of ${formatBytes(footer.length)}, which every first read fetches.`,
        flags: [
          '--row-group-rows',
          `${Math.min(ROW_GROUP_ROWS, Math.ceil((rowGroups[0].numRows * 4 * ROUND_TRIP_BYTES) / groupBytes))}`,
        ],
      },
    files.length > MANY &&
      fileBytes < 8 * ROUND_TRIP_BYTES && {
        text: `Join the files. Each takes a request to open, and holds only ${formatBytes(fileBytes)} on average.`,
        flags: [],
      },
    isLarge && codecs.has('UNCOMPRESSED') && { text: 'Compress it, with Snappy or zstd.', flags: [] },
    rareCodec && {
      text: `Use Snappy or zstd. ${rareCodec} makes a browser download a much larger decoder.`,
      flags: [],
    },
    isLarge &&
      !hasBounds && { text: 'Write statistics. Without them, a filter has to read every row group.', flags: [] },
    isLarge &&
      hasBounds &&
      rowGroups.length > 1 &&
      listSortedColumns(rowGroups).length === 0 && {
        text: "Sort by the column that you filter on most, with `convert --sort`. Every column's range overlaps from one row group to the next.",
      },
  ]
  return advice.filter((each): each is Advice => Boolean(each))
}

/** What a row from the middle of the first file's first row group costs. */
export async function measureRow(dataset: Dataset, { rowGroups }: FileMetadata, columns?: string[]): Promise<number> {
  const offset = Math.floor((rowGroups[0]?.numRows ?? 0) / 2)
  return offset > 0 ? (await dataset.scan({ columns, offset, limit: 1 }).explain()).likely.bytes : 0
}

/** Pages of which one for each of these columns fits a round trip, and about what a row would then cost. */
export function planPages(chunks: ChunkMetadata[]): { flags: string[]; rowBytes: number } {
  const fitting = 2 ** Math.floor(Math.log2(ROUND_TRIP_BYTES / Math.max(1, chunks.length)))
  const pageBytes = Math.max(LEAST_PAGE_BYTES, Math.min(PAGE_BYTES, fitting))
  // A dictionary may come on top of a page, and a page holds at least one value.
  const rowBytes = sum(chunks, ({ length, numValues }) =>
    Math.min(length, Math.max(2 * pageBytes, length / Math.max(1, numValues))),
  )
  return { flags: ['--page-bytes', `${pageBytes}`], rowBytes }
}

/** The columns whose bounds rise or fall from one row group to the next. */
export function listSortedColumns(rowGroups: FileMetadata['rowGroups']): string[] {
  if (rowGroups.length < 2) return []
  return rowGroups[0].chunks
    .filter((_, at) => isSorted(rowGroups.map(({ chunks }) => chunks[at])))
    .map(({ column }) => column)
}

/** Roughly, and in either direction. Decimals come as text, so text that spells a number is compared as one. */
function isSorted(chunks: (ChunkMetadata | undefined)[]): boolean {
  // Nulls are sorted last, and may fill whole row groups.
  const bounded = chunks.flatMap((chunk) =>
    chunk?.statistics.min === undefined ? [] : [[chunk.statistics.min, chunk.statistics.max]],
  )
  const ascends = (all: (number | string)[][]): boolean =>
    all.every(([min, max], at) => at === 0 || (all[at - 1][0] <= min && all[at - 1][1] <= max)) &&
    all[0][1] <= all[all.length - 1][0] &&
    all[0][0] < all[all.length - 1][1]
  const isNumeric = bounded.flat().every((bound) => !Number.isNaN(Number(bound)))
  const ranges = bounded.map((range) => range.map((bound) => (isNumeric ? Number(bound) : String(bound))))
  return ranges.length > 1 && (ascends(ranges) || ascends([...ranges].reverse()))
}
