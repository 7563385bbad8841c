// Refuses unknown options, since one that is dropped gives other rows or another file than was asked for.

import { invalidQuery, redactUrl } from './errors.ts'
import { isRecord } from './is-record.ts'
import { nearestName } from './nearest.ts'

/**
 * The name of every option in `T`, so that an option which is added to the type does not compile until it is here too.
 * Its entry is `true`, or the names inside it: of an object, of an array's objects, or under `'*'` of a map's values.
 */
export type OptionNames<T> = { [Name in KeyOfAny<T>]: Entry<ValueInAny<T, Name>> }

type KeyOfAny<T> = T extends unknown ? keyof T : never
type ValueInAny<T, Name> = T extends unknown ? T[Name & keyof T] : never
type Objects<T> = T extends readonly (infer Item)[] ? Objects<Item> : Exclude<Extract<T, object>, () => unknown>
type Entry<T> = true | OptionNames<Objects<T>> | ((value: object) => true | Names)

/** `OptionNames` without their type. A function chooses the names by the value. */
interface Names {
  [name: string]: true | Names | ((value: object) => true | Names)
}

/** What to say of a name that is known to be misplaced, in place of the nearest name. */
export type Advice = (name: string) => string | undefined

/** Throws INVALID_QUERY for the first name, at any depth, that the public function `call` does not have. */
export function checkOptionNames(call: string, options: unknown, names: object, advice?: Advice): void {
  if (options === undefined) return
  if (!isRecord(options)) throw invalidQuery(`The options of \`${call}\` must be an object.`)
  checkLevel(options, names as Names, '')

  function checkLevel(given: Record<string, unknown>, known: Names, path: string): void {
    for (const [name, value] of Object.entries(given)) {
      if (value === undefined) continue
      const entry = Object.hasOwn(known, name) ? known[name] : known['*']
      if (!entry) {
        const place = path === '' ? advice?.(name) : undefined
        if (place) throw invalidQuery(`\`${call}\` takes no \`${name}\`. ${place}`)
        throw invalidQuery(
          `\`${path}${name}\` is not an option of \`${call}\`. ${suggestName(name, Object.keys(known))}`,
        )
      }
      for (const item of entry === true ? [] : [value].flat().filter(isRecord)) {
        const inner = typeof entry === 'function' ? entry(item) : entry
        if (inner !== true) checkLevel(item, inner, `${path}${redactUrl(name)}.`)
      }
    }
  }
}

/** For a function that has no options. Only an object counts, since `map` and event listeners pass other things. */
export function refuseOptions(call: string, given: unknown): void {
  if (isRecord(given)) checkOptionNames(call, given, {})
}

/** A sentence with the known name that was most likely meant, or else with all of them. */
export function suggestName(name: string, known: string[]): string {
  const nearest = nearestName(name, known)
  if (nearest !== undefined) return `Did you mean \`${nearest}\`?`
  return known.length > 0 ? `It has ${known.join(', ')}.` : 'It takes none.'
}
