// Structs and maps.

import { childFields, childOf } from '../../arrow/storage.ts'
import type { Field } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { nearestName } from '../../base/nearest.ts'
import { type Constant, constant, INT32 } from '../expr.ts'
import { constantText, type FunctionTable } from '../function.ts'
import { listType } from './types.ts'

export const FUNCTIONS: FunctionTable = {
  /** Takes each name and its value in turn. */
  struct_pack: {
    bind(given) {
      const args = given.filter((_, at) => at % 2 === 1)
      const fields = args.map(
        ({ type }, at): Field => ({ name: constantText(given[2 * at]) ?? '', type, nullable: true }),
      )
      const names = new Set(fields.map(({ name }) => name.toLowerCase()))
      return names.size * 2 === given.length && !names.has('') ? { args, type: { kind: 'struct', fields } } : undefined
    },
    takesNulls: true,
    kernel: () => (children, length) => ({ length, children }),
  },
  struct_extract: {
    names: 'struct_extract list_extract array_extract',
    bind([struct, given, extra]) {
      const name = constantText(given)
      if (struct?.type.kind !== 'struct' || name === undefined || extra) return undefined
      const names = struct.type.fields.map((field) => field.name)
      const at = names.includes(name)
        ? names.indexOf(name)
        : names.findIndex((own) => own.toLowerCase() === name.toLowerCase())
      if (at >= 0) return { args: [struct, constant(at, INT32)], type: struct.type.fields[at].type }
      const nearest = nearestName(name, names)
      throw invalidQuery(
        `The struct has no field "${name}". ${nearest ? `Did you mean "${nearest}"?` : `Its fields are: ${names.slice(0, 12).join(', ')}.`}`,
      )
    },
    kernel:
      ({ args }) =>
      ([struct]) =>
        childOf(struct, (args[1] as Constant).value as number),
  },
  map_part: {
    names: 'map_keys map_values',
    bind([map, extra], _, name) {
      if (map?.type.kind !== 'map' || extra) return undefined
      const at = name === 'map_keys' ? 0 : 1
      return { args: [map, constant(at, INT32)], type: listType(childFields(map.type.entries.type)[at].type) }
    },
    kernel:
      ({ args }) =>
      ([map]) => ({ ...map, children: [childOf(childOf(map), (args[1] as Constant).value as number)] }),
  },
  map_extract_value: {
    names: 'map_extract_value list_extract map_contains',
    bind([map, ...key], call, name) {
      if (map?.type.kind !== 'map') return undefined
      if (name === 'map_contains') return call('list_contains', call('map_keys', map), ...key)
      return call('list_extract', call('map_values', map), call('list_position', call('map_keys', map), ...key))
    },
  },
}
