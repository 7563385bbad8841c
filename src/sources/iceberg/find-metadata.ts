// Finds a table's current metadata file where no catalog names it.

import { joinBytes } from '../../base/bytes.ts'
import { hasCode, inFile, ParquetFetchError } from '../../base/errors.ts'
import type { ListedFile } from '../../stores/store.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged, overLimit } from '../tables/errors.ts'
import { listFolder, probe, readIfPresent, readListed, readWhole } from '../tables/files.ts'
import { parseJson } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import { fileBelow } from '../tables/paths.ts'

export interface MetadataFile {
  url: string
  bytes: Uint8Array
}

type RankedFile = ListedFile & { rank: number }

/** File-system tables count `v1`, `v2`; catalogs write `00001-<uuid>`. */
const NUMBERED = /^(?:v(\d{1,15})|(\d{1,15})-.*?)(?:\.gz)?\.metadata\.json(?:\.gz)?$/
const SUFFIXES = ['.metadata.json', '.gz.metadata.json']
const OLD_GZIP_SUFFIX = '.metadata.json.gz'
const MAX_VERSION = 2 ** 31
const LESS_THAN = 0x3c

export async function findMetadata(root: string, context: SourceContext, listed?: ListedFile[]): Promise<Members> {
  const folder = fileBelow(root, 'metadata/')
  const files = listed?.filter(({ url }) => url.startsWith(folder)) ?? (await listFolder(folder, context))
  const numbered = rankFiles(files ?? [], folder)
  const highest = numbered.at(-1)?.rank ?? 0
  // A `v` name is taken by an atomic rename, so it has no rival.
  const newest = numbered.filter(({ rank }) => rank === highest).slice(Number.isInteger(highest) ? 0 : -1)
  if (newest.length === 1) {
    const read = async (file: ListedFile): Promise<Members> =>
      parseMetadataFile({ url: file.url, bytes: await readListed(file, context) }, context)
    const others = possibleStrangers(numbered, newest[0]).map((file) => read(file).catch(unlessGone))
    const [json, ...strangers] = await Promise.all([read(newest[0]), ...others])
    if (!strangers.some((other) => other && replaces(other, json))) return json
    throw onlyCatalogKnows(folder, 'a table was dropped and another made in its folder', 'is current')
  }

  const hintUrl = fileBelow(root, 'metadata/version-hint.text')
  const hint = new TextDecoder().decode(unlessPage(await readIfPresent(hintUrl, context))).trim()
  const isName = !/^(v?\d*)$/.test(hint)
  if (newest.length > 1 && !isName) {
    throw onlyCatalogKnows(folder, `${newest.length} metadata files have the highest number`, 'was committed')
  }
  const stem = isName ? hint.replace(/(\.gz)?\.metadata\.json(\.gz)?$/, '') : `v${Number(hint.replace('v', '') || 1)}`
  if (!/^[\w.-]{1,200}$/.test(stem)) throw damaged(hintUrl, 'it holds neither a number nor the name of a file')
  let wasRefused = false
  async function read(name: string, suffixes = SUFFIXES): Promise<MetadataFile | undefined> {
    const urls = suffixes.map((suffix) => fileBelow(root, `metadata/${name}${suffix}`))
    const answers = await Promise.all(urls.map((url) => probe(url, context)))
    wasRefused ||= answers.some((answer) => hasCode(answer, 'ACCESS_DENIED'))
    const at = answers.findIndex((answer) => !(answer instanceof Error) && unlessPage(answer))
    return at < 0 ? undefined : { url: urls[at], bytes: answers[at] as Uint8Array }
  }
  const readNumber = (number: number): Promise<MetadataFile | undefined> => read(`v${number}`)
  const later = isName ? undefined : lastAfter(Number(stem.slice(1)), readNumber, folder)
  const [hinted, latest] = await Promise.all([read(stem), later])
  let found = latest ?? hinted ?? (await read(stem, [OLD_GZIP_SUFFIX]))
  // A token that has run out gives 403 too. So the file that was found must still answer, and the next one still not.
  while (found && wasRefused && !isName) {
    const number = Number(NUMBERED.exec(found.url.slice(folder.length))?.[1])
    const [, next] = await Promise.all([readWhole({ url: found.url }, context), lastAfter(number, readNumber, folder)])
    if (!next) break
    found = next
  }
  if (found) return parseMetadataFile(found, context)

  // So far a refusal has counted as a missing file.
  const answer = await probe(hintUrl, context)
  if (hasCode(answer, 'ACCESS_DENIED')) throw answer
  const remedy = files
    ? 'Check the address.'
    : 'Where files cannot be listed, give the URL of its newest metadata file.'
  const cause = hint
    ? `the version hint names metadata/${stem}.metadata.json, which is missing.`
    : 'no Iceberg table was found.'
  throw new ParquetFetchError('NOT_FOUND', `${cause} ${remedy}`, { url: root })
}

export async function parseMetadataFile({ url, bytes }: MetadataFile, { session }: SourceContext): Promise<Members> {
  // The name does not tell: a host may have unpacked it on the way.
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b
  return new Members(parseJson(isGzip ? await unpack(bytes, url, session.limits.metadataBytes) : bytes, url), url)
}

/** The numbered files, in order. A `v` name ranks half a step above a catalog's name of the same number. */
function rankFiles(files: ListedFile[], folder: string): RankedFile[] {
  const ranked = files.flatMap((file) => {
    const match = NUMBERED.exec(file.url.slice(folder.length))
    return match ? { ...file, rank: match[1] === undefined ? Number(match[2]) : Number(match[1]) + 0.5 } : []
  })
  return ranked.sort((a, b) => a.rank - b.rank)
}

/**
 * A table that is made where another was dropped counts from the start again. Its files then double a number, lie
 * below a gap, or were written after the one with the highest number. An ordinary table has none of these.
 */
function possibleStrangers(files: RankedFile[], highest: RankedFile): RankedFile[] {
  const doubled = files.filter(({ rank }, at) => rank === files[at - 1]?.rank || rank === files[at + 1]?.rank)
  const belowGap = files.find(
    ({ rank }, at) => files[at + 1] && files[at + 1].rank !== rank && files[at + 1].rank !== rank + 1,
  )
  const latest = files.reduce((best, file) => ((file.modified ?? 0) > (best.modified ?? 0) ? file : best), highest)
  const suspects = new Set([...doubled.slice(0, 2), ...doubled.slice(-2), belowGap ?? highest, latest])
  return [...suspects].filter((file) => file !== highest)
}

function replaces(other: Members, json: Members): boolean {
  const isLater = Number(other.value('last-updated-ms')) > Number(json.value('last-updated-ms'))
  return isLater && other.value('table-uuid') !== json.value('table-uuid')
}

/** An old file may have been cleaned away since the listing, or left unfinished by a commit that failed. */
function unlessGone(error: unknown): undefined {
  if (hasCode(error, 'NOT_FOUND') || hasCode(error, 'INVALID_FILE')) return undefined
  throw error
}

function onlyCatalogKnows(url: string, cause: string, question: string): ParquetFetchError {
  const remedy = 'Read the table through its catalog, or give the URL of the metadata file.'
  return new ParquetFetchError('INVALID_FILE', `${cause}, and only a catalog knows which ${question}. ${remedy}`, {
    url,
  })
}

/** A hint can lag. The step doubles until a version is missing, and then halves. */
async function lastAfter(
  hinted: number,
  read: (number: number) => Promise<MetadataFile | undefined>,
  folder: string,
): Promise<MetadataFile | undefined> {
  let last: MetadataFile | undefined
  for (let number = hinted, step = 1, grows = true; step >= 1; step = grows ? 2 * step : step / 2) {
    if (step > MAX_VERSION) throw overLimit(folder, 'versions', MAX_VERSION)
    const file = await read(number + step)
    if (file) [number, last] = [number + step, file]
    else grows = false
  }
  return last
}

/** Hosts of single-page sites answer a missing file with their HTML. */
function unlessPage(bytes: Uint8Array | undefined): Uint8Array | undefined {
  return bytes?.[0] === LESS_THAN ? undefined : bytes
}

async function unpack(bytes: Uint8Array, url: string, maxBytes: number): Promise<Uint8Array> {
  const { gunzip } = await import('../../formats/text/gunzip.ts')
  const chunks: Uint8Array[] = []
  let size = 0
  try {
    for await (const chunk of gunzip([bytes])) {
      size += chunk.length
      if (size > maxBytes) throw overLimit(url, 'bytes when unpacked', maxBytes)
      chunks.push(chunk)
    }
  } catch (error) {
    throw inFile(error, url)
  }
  return joinBytes(chunks)
}
