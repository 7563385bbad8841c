// DuckDB's names of types, as casts take them and DESCRIBE gives them.

import { sameType } from '../arrow/type-names.ts'
import type { DataType } from '../arrow/types.ts'
import { BOOL, FLOAT64, INT32, INT64, STRING } from '../expr/expr.ts'
import { DATE, HUGEINT, INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ } from '../expr/functions/types.ts'

/** The first name of each is the one that DESCRIBE gives. */
const FLAT_TYPES: [names: string, type: DataType][] = [
  ['BOOLEAN,BOOL,LOGICAL', BOOL],
  ['TINYINT,INT1', { kind: 'int', bits: 8, signed: true }],
  ['SMALLINT,INT2,INT16,SHORT', { kind: 'int', bits: 16, signed: true }],
  ['INTEGER,INT,INT4,INT32,SIGNED', INT32],
  ['BIGINT,INT8,INT64,LONG', INT64],
  ['UTINYINT,UINT8', { kind: 'int', bits: 8, signed: false }],
  ['USMALLINT,UINT16', { kind: 'int', bits: 16, signed: false }],
  ['UINTEGER,UINT32', { kind: 'int', bits: 32, signed: false }],
  ['UBIGINT,UINT64', { kind: 'int', bits: 64, signed: false }],
  ['HUGEINT,INT128', HUGEINT],
  ['FLOAT,REAL,FLOAT4', { kind: 'float', bits: 32 }],
  ['DOUBLE,FLOAT8', FLOAT64],
  ['VARCHAR,TEXT,STRING,CHAR,CHARACTER,BPCHAR,NVARCHAR,JSON', STRING],
  ['BLOB,BYTEA,BINARY,VARBINARY', { kind: 'binary' }],
  ['DATE', DATE],
  ['TIME', TIME],
  ['TIMESTAMP,DATETIME,TIMESTAMP_US', TIMESTAMP],
  ['TIMESTAMP_S', { kind: 'timestamp', unit: 's' }],
  ['TIMESTAMP_MS', { kind: 'timestamp', unit: 'ms' }],
  ['TIMESTAMP_NS', { kind: 'timestamp', unit: 'ns' }],
  ['TIMESTAMPTZ', TIMESTAMPTZ],
  ['INTERVAL', INTERVAL],
]

export const TYPES_BY_NAME = new Map(
  FLAT_TYPES.flatMap(([names, type]) => names.split(',').map((name) => [name, type])),
)

export function formatType(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`
    case 'list':
    case 'fixedList':
      return `${formatType(type.item.type)}[]`
    case 'struct':
      return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${formatType(field.type)}`).join(', ')})`
    case 'map': {
      const parts = type.entries.type.kind === 'struct' ? type.entries.type.fields : []
      return `MAP(${parts.map((field) => formatType(field.type)).join(', ')})`
    }
    case 'timestamp':
      return type.zone ? 'TIMESTAMP WITH TIME ZONE' : type.unit === 'ns' ? 'TIMESTAMP_NS' : 'TIMESTAMP'
    default: {
      const nearest = { null: 'INTEGER', float: 'FLOAT', time: 'TIME', duration: 'INTERVAL' }[type.kind as string]
      return FLAT_TYPES.find(([, other]) => sameType(other, type))?.[0].split(',')[0] ?? nearest ?? 'BLOB'
    }
  }
}

export function quoteName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`
}
