import { isSampleName, SAMPLES, type SampleName } from '../../samples/catalog.ts'
import { MAX_LATENCY } from './limits.ts'

export type Input = { sample: SampleName } | { urls: string[] } | { files: File[] }

export interface Sort {
  column: string
  direction: 'asc' | 'desc'
}

export interface Query {
  where: string
  sort?: Sort
  columns?: string[]
}

export type StoryName = 'needle' | 'waves' | 'reload'

/** Everything that decides what the page shows. All of it but dropped files lives in the address. */
export interface View {
  input: Input
  query: Query
  /** Milliseconds added to each request for a sample. */
  latency: number
  merge: boolean
  story?: StoryName
}

const DEFAULT_LATENCY = 40

export const samplesUrl = (): string => new URL('samples/', location.href).href

export function sourcesOf(input: Input): string[] | File[] {
  if ('sample' in input) return SAMPLES[input.sample].paths.map((path) => samplesUrl() + path)
  return 'urls' in input ? input.urls : input.files
}

export function viewOfAddress(search: string): View {
  const params = new URLSearchParams(search)
  const urls = params.getAll('url').filter(Boolean)
  const sample = params.get('sample') ?? ''
  const ascending = params.get('asc')
  const column = ascending ?? params.get('desc')
  const columns = params.getAll('column')
  const latency = Number(params.get('latency') ?? DEFAULT_LATENCY)
  const story = params.get('story')
  return {
    input: urls.length > 0 ? { urls } : { sample: isSampleName(sample) ? sample : 'orders' },
    query: {
      where: params.get('where') ?? '',
      sort: column === null ? undefined : { column, direction: ascending === null ? 'desc' : 'asc' },
      columns: columns.length > 0 ? columns : undefined,
    },
    latency: latency >= 0 ? Math.min(Math.round(latency), MAX_LATENCY) : DEFAULT_LATENCY,
    merge: params.get('merge') !== 'off',
    story: story === 'needle' || story === 'waves' || story === 'reload' ? story : undefined,
  }
}

export function addressOf({ input, query, latency, merge, story }: View): string {
  const address = new URL(location.pathname, location.origin)
  if ('files' in input) return address.href
  const params = address.searchParams
  if ('urls' in input) for (const url of input.urls) params.append('url', url)
  else if (input.sample !== 'orders') params.set('sample', input.sample)
  if (query.where) params.set('where', query.where)
  if (query.sort) params.set(query.sort.direction, query.sort.column)
  for (const column of query.columns ?? []) params.append('column', column)
  if (latency !== DEFAULT_LATENCY) params.set('latency', String(latency))
  if (!merge) params.set('merge', 'off')
  if (story) params.set('story', story)
  return address.href
}

/** Splits only where a new address begins, since a key may hold spaces and commas. */
export function splitUrls(text: string): string[] {
  return text
    .trim()
    .split(/,?\s+(?=[a-z][a-z0-9]*:\/\/|\.{0,2}\/)/i)
    .filter(Boolean)
}
