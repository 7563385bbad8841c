import type { Field } from '../arrow/types.ts'

type Partition = Map<string, string | null>

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__'

/** A `%` that starts no escape is an ordinary character: not every writer escapes it. */
function percentDecoded(text: string): string {
  return text.replace(/(%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes)
    } catch {
      return escapes
    }
  })
}

/** The `key=value` folders of a file's path, below `folder` if there is one. */
export function partitionsIn(url: string, folder: string | undefined): Partition {
  const path = /^https?:/i.test(url) ? url.replace(/[?#].*$/s, '') : url
  // These schemes escape a folder's name once more, on top of its writer's escapes.
  const escapedAgain = /^(https?|file):/i.test(url)
  const partition: Partition = new Map()
  const depth = folder === undefined ? 3 : folder.split('/').length - 1
  for (const segment of path.split('/').slice(depth, -1)) {
    const name = escapedAgain ? percentDecoded(segment) : segment
    const equals = name.indexOf('=')
    if (equals <= 0) continue
    const value = name.slice(equals + 1)
    partition.set(percentDecoded(name.slice(0, equals)), value === NULL_FOLDER ? null : percentDecoded(value))
  }
  return partition
}

export function sharedPartitions(partitions: Partition[]): Set<string> {
  return new Set([...(partitions[0]?.keys() ?? [])].filter((key) => partitions.every((other) => other.has(key))))
}

function isInt64(text: string): boolean {
  return /^(0|-?[1-9]\d{0,18})$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
}

export function partitionFields(partitions: Partition[]): Field[] {
  const integral = new Map<string, boolean | undefined>()
  for (const partition of partitions) {
    for (const [key, value] of partition) {
      const before = integral.get(key)
      integral.set(key, value === null ? before : before !== false && isInt64(value))
    }
  }
  return [...integral].map(([name, isInteger]) => {
    return { name, type: isInteger ? { kind: 'int', bits: 64, signed: true } : { kind: 'string' }, nullable: true }
  })
}
