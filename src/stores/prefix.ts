import { isFileUrl, isWebUrl, parseLocation, percentDecode } from './location.ts'

/** A path that still changes after this many rounds of decoding matches nothing. */
const MAX_DECODINGS = 4

interface Address {
  scheme: string
  host: string
  path: string
  encoded: boolean
}

/**
 * Whether `url` has the prefix's origin and starts with its whole path segments. Servers differ in how often they
 * decode a path, so the URL must stay inside under every reading. `s3://` alone covers every bucket.
 */
export function matchesPrefix(url: string, prefix: string): boolean {
  const inner = addressOf(url)
  const outer = addressOf(prefix)
  if (!inner || !outer || inner.scheme !== outer.scheme) return false
  if (outer.host === '' && outer.path === '') return true
  if (inner.host !== outer.host) return false
  const [names, root] = [segments(inner), segments(outer)]
  // A repository on Hugging Face covers all its revisions.
  const last = root.length - 1
  const isRepository = inner.scheme === 'hf' && last === (/^(datasets|models|spaces)$/.test(inner.host) ? 1 : 0)
  if (isRepository && names[last]?.startsWith(`${root[last]}@`)) names[last] = root[last]
  if (!root.every((name, index) => names[index] === name)) return false
  if (root.length === 0) return true

  let rest = inner.path.split('/').slice(root.length).join('/')
  for (let round = 0; round <= MAX_DECODINGS && !climbsOut(rest); round++) {
    const decoded = percentDecode(rest)
    if (decoded === rest) return true
    rest = decoded
  }
  return false
}

/** Ranks the prefixes that match one URL: the deepest is the most specific. Undefined for what is not a prefix. */
export function prefixDepth(prefix: string): number | undefined {
  const address = addressOf(prefix)
  return address && segments(address).length + (address.host === '' ? 0 : 1)
}

function addressOf(url: string): Address | undefined {
  if (!isWebUrl(url)) {
    const location = parseLocation(url)
    return location && { scheme: location.scheme, host: location.host, path: location.key, encoded: isFileUrl(url) }
  }
  try {
    const { protocol, host, pathname } = new URL(url)
    return { scheme: protocol, host, path: pathname.slice(1), encoded: true }
  } catch {
    return undefined
  }
}

function segments({ path, encoded }: Address): string[] {
  const names = path === '' ? [] : path.replace(/\/$/, '').split('/')
  return encoded ? names.map(percentDecode) : names
}

/** Reads a path as the most lenient server would: backslashes divide, slashes merge, and `..;x` climbs. */
function climbsOut(path: string): boolean {
  let depth = 0
  // URL parsers drop tabs and line breaks, so `.\t.` climbs too.
  for (const name of path.replace(/[\t\n\r]/g, '').split(/[/\\]/)) {
    if (/^\.\.\s*(;|$)/.test(name)) depth--
    else if (!/^\.?(;|$)/.test(name)) depth++
    if (depth < 0) return true
  }
  return false
}
