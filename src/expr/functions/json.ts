// Functions of JSON, which is text.

import { isJson } from '../../arrow/cast.ts'
import { sameType } from '../../arrow/type-names.ts'
import type { DataType } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { INT64, STRING } from '../expr.ts'
import { constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { loadOnUse } from '../loading.ts'
import { isCall } from '../walk.ts'
import { coerceAll } from './coercion.ts'
import type { Step } from './json-text.ts'
import { rowKernel } from './kernels.ts'
import { perRow, signature } from './signature.ts'
import { listType } from './types.ts'

const STEP = /\.(?:(\*)|"([^"]*)"|([^.[]+))|\[(?:(\*)|#?(-?\d+))\]/y
const withJson = loadOnUse(() => import('./json-text.ts'))

export const FUNCTIONS: FunctionTable = {
  json_extract: atPath('json_extract json_extract_path -> json', STRING),
  json_extract_string: atPath('json_extract_string json_extract_path_text ->>', STRING),
  json_value: atPath('json_value', STRING),
  json_type: atPath('json_type', STRING),
  json_array_length: atPath('json_array_length', INT64),
  json_keys: atPath('json_keys', listType(STRING)),
  json_exists: {
    bind: signature('text text -> bool'),
    kernel: (call) =>
      withJson(({ follow }) =>
        rowKernel(call, (text: string, path: string) => follow(text, parsePath(path)).length > 0),
      ),
  },
  json_valid: perRow('text -> bool', isJson),
}

/** A path with a wildcard gives a list, so it must be constant. */
function atPath(names: string, type: DataType): ScalarFunction {
  return {
    names,
    bind(given, call, name) {
      if (given.length === 2 && isCall(given[1], 'list_value')) {
        const values = call('list_value', ...given[1].args.map((path) => call(name, given[0], path)))
        return call('case', call('not', call('is_null', given[0])), values)
      }
      const pathType = given[1]?.type.kind === 'int' ? INT64 : STRING
      const args = coerceAll(given, given.length === 1 ? [STRING] : [STRING, pathType])
      const isMany = parsePath(constantText(given[1]) ?? '$').some((step) => step.all)
      return args && { args, type: isMany ? listType(type) : type }
    },
    kernel: (call) =>
      withJson(({ CONVERTERS, follow }) => {
        const isMany = !sameType(call.type, type)
        let last: { path: string | number; steps: Step[] } = { path: '$', steps: [] }
        return rowKernel(call, (text: string, path: string | number = '$') => {
          if (path !== last.path) last = { path, steps: typeof path === 'number' ? [{ index: path }] : parsePath(path) }
          const found = follow(text, last.steps).map(CONVERTERS[call.name])
          return isMany ? (found as string[]) : (found[0] ?? null)
        })
      }),
  }
}

/** Reads a JSONPath such as `$.a[0]`, a JSON Pointer such as `/a/0`, or else a key. */
function parsePath(path: string): Step[] {
  if (path[0] === '/') {
    const keys = path.split('/').slice(1)
    return keys.map((key) => ({
      key: key.replaceAll('~1', '/').replaceAll('~0', '~'),
      index: /^\d+$/.test(key) ? Number(key) : undefined,
    }))
  }
  if (path[0] !== '$') return [{ key: path }]
  const steps: Step[] = []
  for (STEP.lastIndex = 1; STEP.lastIndex < path.length; ) {
    const match = STEP.exec(path)
    if (!match) throw invalidQuery(`${JSON.stringify(path.slice(0, 80))} is not a JSON path. Write one like '$.a[0]'.`)
    const [, anyKey, quoted, key, anyIndex, index] = match
    steps.push(
      anyKey || key || quoted !== undefined
        ? { key: quoted ?? key ?? '', all: !!anyKey }
        : { index: Number(index), all: !!anyIndex },
    )
  }
  return steps
}
