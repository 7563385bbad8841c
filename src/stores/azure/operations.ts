import { hasCode, invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import type { AtomicWriter, StoreOptions } from '../../base/options.ts'
import { randomToken, WRITE_MARK } from '../../base/token.ts'
import { createHttpStore } from '../http/store.ts'
import type { Operations } from '../lazy.ts'
import { checkEndpoint, percentDecode } from '../location.ts'
import { checkPartSize } from '../part-size.ts'
import { draftInParts, growingPartSize, type Multipart } from '../parts.ts'
import { publishOnce } from '../publish.ts'
import type { CreateOptions, ListedFile, Requester } from '../store.ts'
import { atomicWriter } from '../writer.ts'
import { findAll, findText, parseAnswer, readAnswer } from '../xml.ts'
import { parseBlobUrl } from './address.ts'
import { AzureClient, type AzureRequest, STALE_STATUSES } from './client.ts'

/** A name in a blob's metadata may have no dash. */
const MARK_HEADER = `x-ms-meta-${WRITE_MARK.replaceAll('-', '_')}`

export function createOperations(options: StoreOptions, allowUrl?: (url: string) => boolean): Operations {
  checkOptions(options)
  const client = new AzureClient(options, allowUrl)
  const { stat, open, check, read, readWhole } = createHttpStore({
    ...options,
    allowUrl,
    staleStatuses: STALE_STATUSES,
    sign: async ({ url, method }) => client.address({ url, method }),
    explain: async (response, url) => client.explain(response, url, await readAnswer(response, url).catch(() => '')),
  })
  return {
    ...{ stat, open, check, read, readWhole },
    list: (prefix, requester, depth) => listBlobs(client, prefix, requester, depth),
    create: async (url, create, requester) => startUpload(client, url, create, requester),
    async delete(url, requester) {
      await client
        .call({ url, method: 'DELETE' }, requester)
        .catch((error) => (hasCode(error, 'NOT_FOUND') ? undefined : Promise.reject(error)))
    },
  }
}

function checkOptions({ endpoint, partSize, sas, credentials }: StoreOptions): void {
  if (endpoint !== undefined) checkEndpoint(endpoint)
  checkPartSize(partSize)
  if (credentials) throw invalidQuery('Azure takes no `credentials`. Give a `sas`, or a token through `authorize`.')
  if (sas !== undefined && !(typeof sas === 'string' && /^\??(\w+=[^\s&#]*&)*sig=[^\s#]+$/.test(sas.trim()))) {
    throw invalidQuery("`sas` must be the query of a shared access signature, such as 'sv=…&sig=…'.")
  }
}

async function* listBlobs(
  client: AzureClient,
  prefix: string,
  requester: Requester,
  depth: number | undefined,
): AsyncGenerator<ListedFile> {
  const { key: start } = parseBlobUrl(prefix, client.options)
  const root = prefix.slice(0, prefix.length - start.length)
  const markers = new Set<string>()
  const fault = (what: string): ParquetFetchError =>
    new ParquetFetchError('NETWORK', `Azure's listing ${what}. Name the files in a list instead.`, { url: prefix })

  const query: Record<string, string> = { restype: 'container', comp: 'list', prefix: start }
  if (depth === 0) query.delimiter = '/'
  for (;;) {
    const xml = parseAnswer(
      (await client.call({ url: prefix, method: 'GET', onContainer: true, query }, requester)).text,
    )
    if (xml?.name !== 'EnumerationResults') throw fault('is not a whole EnumerationResults')
    for (const blob of findAll(findAll(xml, 'Blobs')[0], 'Blob')) {
      const [[name], [properties]] = [findAll(blob, 'Name'), findAll(blob, 'Properties')]
      // An account with a hierarchical namespace lists its folders as blobs.
      if (findText(properties, 'ResourceType') === 'directory') continue
      const size = findText(properties, 'Content-Length') ?? ''
      if (!name || !/^\d{1,15}$/.test(size)) throw fault('has an entry without a name or a size')
      const key = name.attributes.Encoded === 'true' ? percentDecode(name.text) : name.text
      if (!key.startsWith(start)) throw fault('has a name that was not asked for')
      const version = findText(properties, 'Etag')?.replaceAll('"', '') || undefined
      const modified = Date.parse(findText(properties, 'Last-Modified') ?? '') || undefined
      yield { url: root + key, size: Number(size), version, modified }
    }
    // A page may be empty and still have a next one.
    const marker = findText(xml, 'NextMarker')
    if (!marker) return
    if (markers.has(marker)) throw fault('leads in a circle')
    markers.add(marker)
    query.marker = marker
  }
}

/** One Put Blob for a small file, else blocks and then their list. Nothing is visible before the last request. */
function startUpload(client: AzureClient, url: string, create: CreateOptions, requester: Requester): AtomicWriter {
  const { overwrite, contentType = 'application/octet-stream' } = create
  const mark = randomToken()
  const described = {
    [MARK_HEADER]: mark,
    'x-ms-blob-content-type': contentType,
    ...(!overwrite && { 'if-none-match': '*' }),
  }
  const put = (request: Partial<AzureRequest>): Promise<unknown> =>
    client.call({ url, method: 'PUT', ...request }, requester)
  const head = async (): Promise<Response> => (await client.call({ url, method: 'HEAD' }, requester)).response
  const publish = (request: Partial<AzureRequest>, size: number): Promise<void> =>
    publishOnce({ url, size, overwrite, mark, markHeaders: [MARK_HEADER], head }, (onTry) =>
      put({ ...request, headers: { ...described, ...request.headers }, onTry }),
    )

  let size = 0
  const blocks: Multipart = {
    async send(number, body, signal) {
      size += body.length
      // The ids of one blob are of one length, and the mark keeps two writers' blocks apart.
      const blockid = btoa(`${mark}${String(number).padStart(7, '0')}`)
      await put({ query: { comp: 'block', blockid }, body, signal })
      return blockid
    },
    complete(ids) {
      const list = `<BlockList>${ids.map((id) => `<Latest>${id}</Latest>`).join('')}</BlockList>`
      const body = new TextEncoder().encode(`<?xml version="1.0" encoding="utf-8"?>${list}`)
      return publish({ query: { comp: 'blocklist' }, body }, size)
    },
    // Azure has no request for this. It drops the blocks after a week.
    abort: async () => {},
  }
  const { partSize } = client.options
  const target = {
    put: (body: Uint8Array<ArrayBuffer>) => publish({ headers: { 'x-ms-blob-type': 'BlockBlob' }, body }, body.length),
    begin: async () => blocks,
  }
  return atomicWriter(url, draftInParts(target, partSize ? () => partSize : growingPartSize))
}
