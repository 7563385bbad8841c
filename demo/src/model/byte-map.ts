import type { ByteRange, FileMetadata, FilePlan, Plan, SkipReason } from 'parquet-fetch'
import { fileKey, formatBytes, REASONS } from './format.ts'
import type { MappedSource, Opened } from './opened.ts'
import { covers, endOf, intersect, sizeOf, subtract, union } from './ranges.ts'
import { groupByFile, received, type Trace, type TracedRequest } from './trace.ts'

export type ByteState = 'fetched' | 'gap' | 'cached' | 'pending'

/** One file's bytes by what became of them. The states do not overlap; what is in none was skipped. */
export interface MappedFile extends MappedSource, Record<ByteState, ByteRange[]> {
  /** Where the file begins when all are laid end to end. */
  start: number
  plan: FilePlan | undefined
  requests: TracedRequest[]
}

export function mapFiles(
  opened: Opened,
  { requests, plans: aggregatePlans }: Trace,
  before: TracedRequest[],
  plan: Plan | undefined,
): MappedFile[] {
  const now = groupByFile(requests)
  const earlier = groupByFile(before)
  // Of a file that is listed more than once, the listing that is read says the most.
  const plans = new Map(plan?.files.toSorted((a, b) => a.bytes - b.bytes).map((file) => [fileKey(file), file]))
  const planned = new Map(opened.files.map(({ key }): [string, ByteRange[]] => [key, []]))
  for (const file of [...(plan?.files ?? []), ...aggregatePlans.flatMap(({ files }) => files)]) {
    const read = file.rowGroups.flatMap((group) => group.columns.flatMap((column) => column.read))
    // Text has no row groups, and is read from its start.
    if (file.rowGroups.length === 0) read.push({ offset: 0, length: file.bytes })
    for (const range of read) planned.get(fileKey(file))?.push(range)
  }
  let end = 0
  return opened.files.map((file) => {
    const own = now.get(file.key) ?? []
    const filePlan = plans.get(file.key)
    const arrived = union(own.flatMap(received))
    const fetched = intersect(
      arrived,
      own.flatMap((request) => request.wanted),
    )
    const held = intersect(planned.get(file.key) ?? [], (earlier.get(file.key) ?? []).flatMap(received))
    const cached = subtract([...held, ...(file.metadata.footer ? [file.metadata.footer] : [])], arrived)
    const underWay = own.flatMap((request) => (request.state === 'started' && request.range ? [request.range] : []))
    const start = end
    end += file.info.size
    return {
      ...file,
      start,
      plan: filePlan,
      requests: own,
      fetched,
      gap: subtract(arrived, fetched),
      cached,
      pending: subtract(underWay, [...arrived, ...cached]),
    }
  })
}

export function extentOf({ chunks }: FileMetadata['rowGroups'][number]): ByteRange {
  const offset = chunks.reduce((least, chunk) => Math.min(least, chunk.offset), chunks[0]?.offset ?? 0)
  return { offset, length: chunks.reduce((most, chunk) => Math.max(most, endOf(chunk)), offset) - offset }
}

/** The bytes that stayed where they were, by the plan's reason, largest first. */
export function skippedByReason(files: MappedFile[]): [SkipReason, number][] {
  const totals = new Map<SkipReason, number>()
  for (const file of files) {
    const ranges = new Map<SkipReason, ByteRange[]>()
    const add = (reason: SkipReason, range: ByteRange): void => {
      if (!ranges.get(reason)?.push(range)) ranges.set(reason, [range])
    }
    if (file.plan?.skipped) add(file.plan.skipped, { offset: 0, length: file.info.size })
    else {
      for (const group of file.plan?.rowGroups ?? []) {
        const stored = file.metadata.rowGroups[group.index]
        if (group.skipped && stored) add(group.skipped, extentOf(stored))
        for (const column of group.columns) for (const range of column.skipped) add(range.reason, range)
      }
    }
    for (const [reason, skipped] of ranges) {
      const bytes = sizeOf(subtract(skipped, [...file.fetched, ...file.gap, ...file.cached, ...file.pending]))
      if (bytes > 0) totals.set(reason, (totals.get(reason) ?? 0) + bytes)
    }
  }
  return [...totals].sort((a, b) => b[1] - a[1])
}

export interface Spot {
  place: string
  fate: string
  request: TracedRequest | undefined
}

/** What lies at one byte of a file, and why it was or was not read. */
export function describeSpot(file: MappedFile, offset: number, withName: boolean): Spot {
  const here = (range: ByteRange): boolean => covers(range, offset)
  const { rowGroups, footer } = file.metadata
  const index = rowGroups.findIndex((group) => group.chunks.some(here))
  const chunk = rowGroups[index]?.chunks.find(here)
  const group = file.plan?.rowGroups.find((planned) => planned.index === index)
  const column = group?.columns.find((planned) => planned.column === chunk?.column)
  const reason = file.plan?.skipped ?? group?.skipped ?? column?.skipped.find(here)?.reason
  const request = file.requests.findLast(({ range }) => range && here(range))

  let part = footer ? 'Indexes' : 'Data'
  if (chunk) part = `Row group ${index} · ${chunk.column} (${formatBytes(chunk.length)})`
  else if (footer && offset >= footer.offset) part = `Footer (${formatBytes(footer.length)})`
  else if (footer && offset < 4) part = 'File header'

  let fate = 'not needed'
  if (file.fetched.some(here)) fate = `fetched by request ${(request?.id ?? 0) + 1}`
  else if (file.gap.some(here)) fate = `not needed, but fetched to make one request of several`
  else if (file.pending.some(here)) fate = 'on its way'
  else if (file.cached.some(here)) fate = 'cached, from an earlier read'
  else if (reason) fate = `skipped: ${REASONS[reason]}`
  else if (column?.read.some(here)) fate = 'skipped: could not be ruled out, but no row on screen needed it'
  return { place: withName ? `${file.name} · ${part}` : part, fate, request }
}
