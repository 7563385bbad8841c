// How fields become Parquet's schema.

import { childFields, isUuid, isVariable, isVariant, withChildren } from '../../arrow/storage.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { parseRecord } from '../../base/is-record.ts'
import { EDGES } from '../../formats/parquet/schema/annotation.ts'
import { OPTIONAL, PHYSICAL_TYPES, REPEATED, REQUIRED } from '../../formats/parquet/thrift/enums.ts'
import type { ThriftStruct } from '../../formats/parquet/thrift/writer.ts'
import { encodingOf, type GeoMetadata } from '../../geo/columns.ts'
import * as thrift from './structs.ts'

const { CONVERTED_TYPES } = thrift
const UNIT_NAMES = { s: 'MILLIS', ms: 'MILLIS', us: 'MICROS', ns: 'NANOS' } as const

type Element = Parameters<typeof thrift.schemaElement>[0]

/** A column of the file: a field without children. */
export interface Leaf {
  field: Field
  /** Dotted, as in a query. */
  name: string
  /** In the file's schema, with the groups inside lists and maps. */
  path: string[]
  /** Set where its bytes are WKB. */
  edges?: 'planar' | 'curved'
}

/** Makes required what Parquet requires, and refuses the types that it lacks. */
export function conformField(field: Field, column = field.name): Field {
  const { type } = field
  const impossible =
    ('size' in type && type.size === 0) ||
    (type.kind === 'struct' && type.fields.length === 0) ||
    (type.kind === 'decimal' && (type.scale < 0 || type.scale > type.precision))
  if (impossible) throw unwritable(column, `is of type ${typeName(type)}, which Parquet does not have`)
  let children = childFields(type).map((child) => conformField(child, column))
  const require = (child: Field): Field => ({ ...child, nullable: false })
  if (type.kind === 'map') {
    const [key, value] = childFields(children[0].type)
    children = [require({ ...children[0], type: { kind: 'struct', fields: [require(key), value] } })]
  } else if (isVariant(field)) {
    const isShredded = children.some(({ name }) => name === 'typed_value')
    children = children.map((child) => (child.name === 'metadata' || !isShredded ? require(child) : child))
  }
  return { ...field, type: withChildren(type, children), nullable: field.nullable || type.kind === 'null' }
}

/** The field for the file's Arrow schema. Dictionaries are in order of first appearance, so none claims an order. */
export function describeField(field: Field): Field {
  const type = withChildren(withoutSeconds(field.type), childFields(field.type).map(describeField))
  return { ...field, type, dictionary: field.dictionary && isVariable(type) ? { ordered: false } : undefined }
}

/** Parquet has no seconds. */
export function withoutSeconds(type: DataType): DataType {
  return (type.kind === 'time' || type.kind === 'timestamp') && type.unit === 's' ? { ...type, unit: 'ms' } : type
}

/** The type of a leaf's values as they lie in a page. Large decimals, intervals and half floats are fixed bytes. */
export function storedType(type: DataType): DataType {
  const int = (bits: 32 | 64, signed = true): DataType => ({ kind: 'int', bits, signed })
  switch (type.kind) {
    case 'null':
    case 'date':
      return int(32)
    case 'int':
      return int(type.bits === 64 ? 64 : 32, type.signed)
    case 'time':
      return int(type.unit === 's' || type.unit === 'ms' ? 32 : 64)
    case 'timestamp':
    case 'duration':
      return int(64)
    case 'decimal':
      if (type.precision <= 18) return int(type.precision <= 9 ? 32 : 64)
      return { kind: 'fixedBinary', size: Math.ceil((type.precision * Math.log2(10) + 1) / 8) }
    case 'interval':
      return { kind: 'fixedBinary', size: 12 }
    case 'float':
      return type.bits === 16 ? { kind: 'fixedBinary', size: 2 } : type
    default:
      return type
  }
}

export function physicalType(type: DataType): number {
  const stored = storedType(type)
  if (stored.kind === 'int') return PHYSICAL_TYPES.indexOf(`INT${stored.bits}`)
  if (stored.kind === 'float') return PHYSICAL_TYPES.indexOf(stored.bits === 32 ? 'FLOAT' : 'DOUBLE')
  if (stored.kind === 'bool') return PHYSICAL_TYPES.indexOf('BOOLEAN')
  return PHYSICAL_TYPES.indexOf(stored.kind === 'fixedBinary' ? 'FIXED_LEN_BYTE_ARRAY' : 'BYTE_ARRAY')
}

/** The leaves of a top-level field, in the file's order. */
export function listLeaves(top: Field, geo: GeoMetadata | undefined): Leaf[] {
  function visit(field: Field, name: string, path: string[]): Leaf[] {
    const { type } = field
    if (type.kind === 'struct') {
      return type.fields.flatMap((child) => visit(child, `${name}.${child.name}`, [...path, child.name]))
    }
    const repeated = repeatedGroup(type)
    if (repeated) {
      const within = (child: Field): string => (type.kind === 'map' ? `${name}.${child.name}` : name)
      return repeated.fields.flatMap((child) => visit(child, within(child), [...path, repeated.name, child.name]))
    }
    const own = field === top ? geo : undefined
    if (encodingOf(field, own) !== 'WKB') return [{ field, name, path }]
    const isPlanar = [own?.columns[name], readExtension(field)].every((each) => (each?.edges ?? 'planar') === 'planar')
    return [{ field, name, path, edges: isPlanar ? 'planar' : 'curved' }]
  }
  return visit(top, top.name, [top.name])
}

/** The schema's tree, depth first and with its root. */
export function listElements(fields: Field[]): ThriftStruct[] {
  function visit(field: Field): Element[] {
    const { type, name, nullable, metadata } = field
    const id = Number(metadata?.get('PARQUET:field_id'))
    const field_id = id === (id | 0) ? id : undefined
    const element = { name, repetition_type: nullable ? OPTIONAL : REQUIRED, field_id, ...annotate(field) }
    if (type.kind === 'struct') return group(element, type.fields)
    const repeated = repeatedGroup(type)
    if (repeated) {
      const inner = group({ name: repeated.name, repetition_type: REPEATED }, repeated.fields)
      return [{ ...element, num_children: 1 }, ...inner]
    }
    const stored = storedType(type)
    return [{ ...element, type: physicalType(type), type_length: 'size' in stored ? stored.size : undefined }]
  }
  function group(element: Element, children: Field[]): Element[] {
    return [{ ...element, num_children: children.length }, ...children.flatMap(visit)]
  }
  return group({ name: 'schema' }, fields).map(thrift.schemaElement)
}

/** The group between a list or a map and its contents, with the names that the specification gives them. */
function repeatedGroup(type: DataType): { name: string; fields: Field[] } | undefined {
  if ('item' in type) return { name: 'list', fields: [{ ...type.item, name: 'element' }] }
  if (type.kind !== 'map') return undefined
  const fields = childFields(type.entries.type).map((field, i) => ({ ...field, name: i === 0 ? 'key' : 'value' }))
  return { name: 'key_value', fields }
}

function annotate(field: Field): Element {
  const { type, metadata } = field
  const extension = metadata?.get('ARROW:extension:name')
  const as = (logical: Parameters<typeof thrift.logicalType>[0], converted?: string): Element => ({
    logicalType: thrift.logicalType(logical),
    converted_type: CONVERTED_TYPES[converted as keyof typeof CONVERTED_TYPES],
  })
  switch (type.kind) {
    case 'null':
      return as({ UNKNOWN: {} })
    case 'int': {
      if (type.signed && type.bits >= 32) return {}
      const INTEGER = thrift.intType({ bitWidth: Int8Array.of(type.bits), isSigned: type.signed })
      return as({ INTEGER }, `${type.signed ? '' : 'U'}INT_${type.bits}`)
    }
    case 'float':
      return type.bits === 16 ? as({ FLOAT16: {} }) : {}
    case 'decimal': {
      const { scale, precision } = type
      return { ...as({ DECIMAL: thrift.decimalType({ scale, precision }) }, 'DECIMAL'), scale, precision }
    }
    case 'date':
      return as({ DATE: {} }, 'DATE')
    case 'time':
    case 'timestamp': {
      const isAdjustedToUTC = type.kind === 'time' ? metadata?.has('adjusted_to_utc') === true : Boolean(type.zone)
      const [name, unit] = [type.kind.toUpperCase(), UNIT_NAMES[type.unit]]
      const temporal = thrift.temporalType({ isAdjustedToUTC, unit: thrift.timeUnit({ [unit]: {} }) })
      return as({ [name]: temporal }, `${name}_${unit}`)
    }
    case 'interval':
      return { converted_type: CONVERTED_TYPES.INTERVAL }
    case 'string':
      return extension === 'arrow.json' ? as({ JSON: {} }, 'JSON') : as({ STRING: {} }, 'UTF8')
    case 'fixedBinary':
      return isUuid(field) ? as({ UUID: {} }) : {}
    case 'binary':
      return extension === 'geoarrow.wkb' ? { logicalType: annotateGeometry(field) } : {}
    case 'list':
    case 'fixedList':
      return as({ LIST: {} }, 'LIST')
    case 'map':
      return as({ MAP: {} }, 'MAP')
    default:
      // Spark refuses a file whose VARIANT has no version.
      return isVariant(field) ? as({ VARIANT: thrift.variantType({ specification_version: Int8Array.of(1) }) }) : {}
  }
}

/** Undefined where GEOMETRY or GEOGRAPHY would claim more than the metadata does, which the Arrow schema still holds. */
function annotateGeometry(field: Field): ThriftStruct | undefined {
  const geo = readExtension(field)
  if (!geo?.crs) return undefined
  const text = typeof geo.crs === 'string' ? geo.crs : JSON.stringify(geo.crs)
  const crs = text === 'OGC:CRS84' ? undefined : geo.crs_type === 'srid' ? `srid:${text}` : text
  if (!geo.edges || geo.edges === 'planar') return thrift.logicalType({ GEOMETRY: thrift.geoType({ crs }) })
  const algorithm = EDGES.indexOf(String(geo.edges))
  return algorithm < 0 ? undefined : thrift.logicalType({ GEOGRAPHY: thrift.geoType({ crs, algorithm }) })
}

function readExtension({ metadata }: Field): Record<string, unknown> | undefined {
  return parseRecord(metadata?.get('ARROW:extension:metadata'))
}

export function unwritable(column: string, reason: string): ParquetFetchError {
  const remedy = "Leave it out, give it another type with `types`, or export as 'arrow'."
  return new ParquetFetchError('UNSUPPORTED', `Column '${column}' ${reason}. ${remedy}`)
}
