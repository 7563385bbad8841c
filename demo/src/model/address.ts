// A view as the page's address, and back.

import { isSampleName } from '../../samples/catalog.ts'
import { MAX_LATENCY, MAX_SEARCH_LENGTH } from './limits.ts'
import { SETTING_NAMES } from './read-settings.ts'
import { hasSecret, withoutSecrets } from './secrets.ts'
import { STORY_NAMES, urlsOf, type View } from './view.ts'

const DEFAULT_LATENCY = 40

export function viewOfAddress(address: Pick<URL, 'search' | 'hash'>): View {
  const search = address.search || address.hash.slice(1)
  const params = new URLSearchParams(search)
  const urls = params.getAll('url').filter(Boolean)
  const sample = params.get('sample') ?? ''
  const ascending = params.get('asc')
  const column = ascending ?? params.get('desc')
  const columns = params.getAll('column')
  const text = params.get('sql')
  const latency = Number(params.get('latency') ?? DEFAULT_LATENCY)
  const row = Number(params.get('row')) - 1
  const types = params.getAll('type').flatMap((text) => {
    const [, name, type] = /^(.+):([^:]+)$/s.exec(text) ?? []
    return name === undefined ? [] : [[name, type]]
  })
  const settings = SETTING_NAMES.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : []))
  return {
    input: urls.length > 0 ? { urls } : { sample: isSampleName(sample) ? sample : 'orders' },
    endpoint: params.get('endpoint') ?? '',
    region: params.get('region') ?? '',
    lacksSecret: urls.length > 0 && params.has('signed'),
    read: { settings: Object.fromEntries(settings), types: Object.fromEntries(types) },
    statement: text ? { text, mayReadAddresses: false } : undefined,
    query: {
      where: params.get('where') ?? '',
      sort: column === null ? undefined : { column, direction: ascending === null ? 'desc' : 'asc' },
      columns: columns.length > 0 ? columns : (params.get('columns') ?? undefined),
    },
    row: Number.isSafeInteger(row) && row > 0 ? row : 0,
    latency: latency >= 0 ? Math.min(Math.round(latency), MAX_LATENCY) : DEFAULT_LATENCY,
    merge: params.get('merge') !== 'off',
    story: search === '' ? 'first' : STORY_NAMES.find((name) => name === params.get('story')),
  }
}

/** Whether a link to the view lacks something that its files need. */
export function leavesOutSecret(view: View, hasKeys: boolean): boolean {
  return view.lacksSecret || hasKeys || urlsOf(view.input).some(hasSecret)
}

/** `hasKeys`: the view is read with keys, which whoever opens the address will need too. */
export function addressOf(view: View, hasKeys: boolean): string {
  const { input, endpoint, region, read, statement, query, row, latency, merge, story } = view
  const address = new URL(location.pathname, location.origin)
  if ('files' in input) return address.href
  const params = address.searchParams
  const urls = urlsOf(input)
  for (const url of urls) params.append('url', withoutSecrets(url))
  if ('sample' in input && input.sample !== 'orders') params.set('sample', input.sample)
  const hasStore = urls.some((url) => /^(s3|hf):/.test(url))
  if (hasStore && endpoint) params.set('endpoint', withoutSecrets(endpoint))
  if (hasStore && region) params.set('region', region)
  if (leavesOutSecret(view, hasKeys)) params.set('signed', 'yes')
  for (const [name, text] of Object.entries(read.settings)) if (text) params.set(name, text)
  for (const [name, type] of Object.entries(read.types)) params.append('type', `${name}:${type}`)
  if (statement) params.set('sql', statement.text)
  if (query.where) params.set('where', query.where)
  if (query.sort) params.set(query.sort.direction, query.sort.column)
  if (typeof query.columns === 'string') params.set('columns', query.columns)
  else for (const column of query.columns ?? []) params.append('column', column)
  if (row > 0) params.set('row', String(row + 1))
  if (latency !== DEFAULT_LATENCY) params.set('latency', String(latency))
  if (!merge) params.set('merge', 'off')
  if (story && (story !== 'first' || params.size > 0)) params.set('story', story)
  return address.search.length > MAX_SEARCH_LENGTH ? address.href.replace('?', '#') : address.href
}
