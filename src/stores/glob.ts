import { type GlobNode, parseGlob } from './glob-syntax.ts'
import { folderOf, isFileUrl, isWebUrl, parseLocation, pathBelow, percentDecode } from './location.ts'

export interface Pattern {
  /** What to list. */
  prefix: string
  /** The fixed part, up to its last slash. `pathBelow(folder, url)` gives a match's names as the store holds them. */
  folder: string
  /** How many folders below `folder` a match can lie. */
  depth: number
  matches(url: string): boolean
}

const SLASH = 0x2f

/** Undefined for a plain key and for http(s). */
export function parsePattern(url: string): Pattern | undefined {
  if (isWebUrl(url) || !parseLocation(url)) return undefined
  const encoded = isFileUrl(url)
  const text = url.endsWith('/') ? `${url}**` : url
  const glob = parseGlob(text, encoded)
  if (!glob) return undefined

  const prefix = text.slice(0, glob.fixed)
  const folder = folderOf(prefix)
  const nodes = glob.nodes.slice([...(encoded ? percentDecode(folder) : folder)].length)
  return {
    prefix,
    folder,
    depth: depthOf(nodes),
    matches(candidate) {
      if (!candidate.startsWith(folder)) return false
      const path = pathBelow(folder, candidate)
      if (path === '' || path.endsWith('/') || path.endsWith('_$folder$')) return false
      const subject = subjectOf(path)
      return advance(nodes, subject, [0]).at(-1) === subject.codes.length
    },
  }
}

function depthOf(nodes: GlobNode[]): number {
  let depth = 0
  for (const node of nodes) {
    if (node.kind === 'path' || node.kind === 'folders') return Number.POSITIVE_INFINITY
    if (node.kind === 'choice') depth += Math.max(...node.branches.map(depthOf))
    else if (node.kind === 'character' && node.code === SLASH) depth++
  }
  return depth
}

interface Subject {
  codes: number[]
  /** Where hidden names start. As in a shell, only a pattern that spells out their first character matches them. */
  hidden: Set<number>
}

function subjectOf(path: string): Subject {
  const subject: Subject = { codes: [], hidden: new Set() }
  for (const name of path.split('/')) {
    // `_day=1` is a partition, not a writer's bookkeeping.
    if (name.startsWith('.') || (name.startsWith('_') && !name.includes('='))) subject.hidden.add(subject.codes.length)
    for (const character of name) subject.codes.push(character.codePointAt(0) ?? 0)
    subject.codes.push(SLASH)
  }
  subject.codes.pop()
  return subject
}

/** Carries all the positions reached so far, ascending, so the time is the pattern's length times the path's. */
function advance(nodes: GlobNode[], subject: Subject, starts: number[]): number[] {
  let positions = starts
  for (const node of nodes) {
    if (positions.length === 0) break
    positions = step(node, subject, positions)
  }
  return positions
}

function step(node: GlobNode, subject: Subject, positions: number[]): number[] {
  const { codes, hidden } = subject
  switch (node.kind) {
    case 'character':
      return positions.filter((at) => codes[at] === node.code).map((at) => at + 1)
    case 'class':
      return positions
        .filter((at) => at < codes.length && codes[at] !== SLASH && !hidden.has(at))
        .filter((at) => node.ranges.some(([low, high]) => low <= codes[at] && codes[at] <= high) !== node.negated)
        .map((at) => at + 1)
    case 'choice':
      return [...new Set(node.branches.flatMap((branch) => advance(branch, subject, positions)))].sort((a, b) => a - b)
    default:
      return stretch(node.kind, subject, positions)
  }
}

function stretch(kind: 'name' | 'path' | 'folders', { codes, hidden }: Subject, positions: number[]): number[] {
  const ends: number[] = []
  let running = false
  for (let at = positions[0], next = 0; at <= codes.length; at++) {
    const starts = positions[next] === at
    if (starts) next++
    running ||= starts
    if (kind === 'folders' ? starts || (running && codes[at - 1] === SLASH) : running && !hidden.has(at)) ends.push(at)
    if (hidden.has(at) || (kind === 'name' && codes[at] === SLASH)) running = false
  }
  return ends
}
