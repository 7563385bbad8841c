import { ParquetFetchError } from '../../errors.ts'

/** Far past the filter's own limit, and well short of where cloning overflows the stack. */
const MAX_DEPTH = 1000

/**
 * A copy that can be posted to a worker. `postMessage` refuses the proxies that UI frameworks wrap state in, and
 * turns an instance of a class into a bare object that might pass for something else.
 */
export function plain<T>(value: T, name: string): T {
  const copies = new Map<object, unknown>()

  function copy(item: unknown, key: string, depth: number): unknown {
    if (typeof item === 'function' || typeof item === 'symbol') throw unfit(key, `a ${typeof item}`)
    if (typeof item !== 'object' || item === null || item instanceof Date) return item
    // Cloning a view would copy the whole buffer behind it.
    if (item instanceof Uint8Array) return new Uint8Array(item)
    if (copies.has(item)) return copies.get(item)
    if (depth > MAX_DEPTH) throw new ParquetFetchError('LIMIT_EXCEEDED', `${name} is nested too deeply. Flatten it.`)
    const prototype = Object.getPrototypeOf(item)
    const isRecord = prototype === null || Object.getPrototypeOf(prototype) === null
    if (!isRecord && !Array.isArray(item)) throw unfit(key, `a ${item.constructor?.name}`)
    // Without a prototype, `__proto__` is a key like any other.
    const result = Array.isArray(item) ? new Array(item.length) : Object.create(null)
    copies.set(item, result)
    for (const [inner, child] of Object.entries(item)) result[inner] = copy(child, isRecord ? inner : key, depth + 1)
    return result
  }

  function unfit(key: string, what: string): ParquetFetchError {
    const remedy = 'Use plain objects, arrays, text, numbers, bigints, booleans, Dates and Uint8Arrays.'
    return new ParquetFetchError('INVALID_QUERY', `In ${name}, \`${key}\` holds ${what}. ${remedy}`)
  }

  return copy(value, name, 0) as T
}
