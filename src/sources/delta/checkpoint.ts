// A checkpoint is read twice, a few columns each time: for the schema, and then for the files that a filter leaves.

import { childFields } from '../../arrow/storage.ts'
import type { Field } from '../../arrow/types.ts'
import { valueReader } from '../../arrow/values.ts'
import { collect } from '../../base/wave.ts'
import type { FileRef } from '../../io/types.ts'
import { percentDecode } from '../../stores/location.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { inWaves, readImmutable, readWhole } from '../tables/files.ts'
import type { JsonObject } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import { fileBelow } from '../tables/paths.ts'
import { type AddAction, actionsIn, parseAdd } from './actions.ts'
import { LOG_FOLDER } from './log.ts'

/** Up to this size, one request for all of a file is quicker than a request for its footer and one for some columns. */
export const SMALL_CHECKPOINT = 256 << 10
/** Large parts that are decoded side by side. */
const PARTS_AT_ONCE = 4
/** Of more parts than this, none is kept in memory between the two readings. */
const MAX_PARTS_KEPT = 16

/** A part has the columns of only those actions that it holds. */
const ACTION = /^(add|remove|metaData|protocol|txn|domainMetadata|sidecar|checkpointMetadata)$/

const splitPaths = (names: string): string[][] => names.split(' ').map((name) => name.split('.'))
const TABLE_KEYS = splitPaths('protocol.minReaderVersion metaData.schemaString sidecar.path')
const TABLE_COLUMNS = splitPaths(
  'protocol.readerFeatures metaData.id metaData.format.provider metaData.partitionColumns metaData.configuration sidecar.sizeInBytes',
)
const ADD_KEYS = splitPaths('add.path')
const ADD_COLUMNS = splitPaths('add.size add.modificationTime add.deletionVector')

export interface Checkpoint {
  protocol?: Members
  metaData?: Members
  /** Those that a JSON checkpoint holds itself. */
  adds: AddAction[]
  /** The Parquet files that hold the others. */
  parts: FileRef[]
  sidecars: FileRef[]
}

/** What a scan needs of each file besides its path, its size and its deletion vector. */
export interface AddColumns {
  isPartitioned: boolean
  /** The physical paths of the columns whose statistics it can use. */
  statistics: string[][]
}

export function inMemory(url: string, bytes: Uint8Array): FileRef {
  return { url, size: bytes.length, blob: new Blob([bytes as Uint8Array<ArrayBuffer>]) }
}

export async function readCheckpoint(root: string, parts: FileRef[], context: SourceContext): Promise<Checkpoint> {
  const checkpoint: Checkpoint = { adds: [], parts: [], sidecars: [] }
  function take(action: Members): void {
    checkpoint.protocol ??= action.optional('protocol', 'object')
    checkpoint.metaData ??= action.optional('metaData', 'object')
    if (action.has('add')) checkpoint.adds.push(parseAdd(action.object('add'), root))
    if (action.has('sidecar')) checkpoint.sidecars.push(locateSidecar(action.object('sidecar'), root))
  }
  async function readPart(part: FileRef): Promise<void> {
    if (part.url.endsWith('.json')) {
      for (const action of actionsIn(await readBytes(part, context), part.url)) take(action)
      return
    }
    const ref = await fetchedIfSmall(part, context)
    checkpoint.parts.push(parts.length > MAX_PARTS_KEPT ? part : ref)
    await forEachRow(ref, TABLE_KEYS, () => TABLE_COLUMNS, take, context)
  }
  await collect(inWaves(parts, readPart))
  return checkpoint
}

/** In no particular order. */
export async function forEachAdd(
  root: string,
  { adds, parts, sidecars }: Checkpoint,
  wanted: AddColumns,
  take: (add: AddAction) => void,
  context: SourceContext,
): Promise<void> {
  for (const add of adds) take(add)
  const columns = (fields: Field[]): string[][] => [
    ...ADD_COLUMNS,
    ...(wanted.isPartitioned ? [['add', 'partitionValues']] : []),
    ...statisticsColumns(fields, wanted.statistics),
  ]
  const takeRow = (action: Members): void => take(parseAdd(action.object('add'), root))
  const read = async (ref: FileRef): Promise<void> =>
    forEachRow(await fetchedIfSmall(ref, context), ADD_KEYS, columns, takeRow, context)
  const files = [...parts, ...sidecars]
  await collect(inWaves(files, read, files.every(isSmall) ? undefined : PARTS_AT_ONCE))
}

/** Typed statistics let us read just the filter's columns. */
function statisticsColumns(fields: Field[], paths: string[][]): string[][] {
  const parsed = ['add', 'stats_parsed']
  if (!has(fields, [...parsed, 'numRecords'])) return [['add', 'stats']]
  const bounds = ['minValues', 'maxValues', 'nullCount'].flatMap((kind) => paths.map((path) => [kind, ...path]))
  return [['numRecords'], ...bounds].map((path) => [...parsed, ...path])
}

/** The rows that have one of the `keys`, as the objects that JSON would hold. Columns that the file lacks are left out. */
async function forEachRow(
  ref: FileRef,
  keys: string[][],
  others: (fields: Field[]) => string[][],
  take: (action: Members) => void,
  context: SourceContext,
): Promise<void> {
  let paths: string[][] = []
  const batches = context.readParquet(ref, ({ fields }) => {
    const present = keys.filter((path) => has(fields, path))
    if (present.length === 0 && !fields.some(({ name }) => ACTION.test(name))) {
      throw damaged(ref.url, 'it is not a checkpoint')
    }
    paths = [...present, ...others(fields).filter((path) => has(fields, path))]
    const where = { $or: present.map((path) => ({ [path.join('.')]: { $isNull: false } })) }
    return { columns: paths.map((path) => path.join('.')), where }
  })
  for await (const { fields, batch } of batches) {
    const readers = fields.map((field, at) => valueReader(field, batch.columns[at], 'exact'))
    for (let row = 0; row < batch.length; row++) {
      const action: JsonObject = {}
      for (const [at, path] of paths.entries()) setAt(action, path, readers[at](row))
      take(new Members(action, ref.url))
    }
  }
}

function has(fields: Field[], [name, ...rest]: string[]): boolean {
  const type = fields.find((field) => field.name === name)?.type
  return type !== undefined && (rest.length === 0 || (type.kind === 'struct' && has(childFields(type), rest)))
}

function setAt(object: JsonObject, path: string[], value: unknown): void {
  if (value === null || path.includes('__proto__')) return
  let parent = object
  for (let depth = 0; depth < path.length - 1; depth++) {
    if (!Object.hasOwn(parent, path[depth])) parent[path[depth]] = {}
    parent = parent[path[depth]] as JsonObject
  }
  parent[path[path.length - 1]] = value
}

/** Sidecars always lie in one folder, though some writers record their whole URI. */
function locateSidecar(sidecar: Members, root: string): FileRef {
  const name = percentDecode(sidecar.text('path').split('/').at(-1) as string)
  return { url: fileBelow(root, `${LOG_FOLDER}_sidecars/${name}`), size: sidecar.count('sizeInBytes'), immutable: true }
}

function isSmall({ size }: FileRef): boolean {
  return size !== undefined && size <= SMALL_CHECKPOINT
}

async function fetchedIfSmall(ref: FileRef, context: SourceContext): Promise<FileRef> {
  return ref.blob || !isSmall(ref) ? ref : inMemory(ref.url, await readBytes(ref, context))
}

async function readBytes(ref: FileRef, context: SourceContext): Promise<Uint8Array> {
  if (ref.blob) return new Uint8Array(await ref.blob.arrayBuffer())
  return (ref.immutable || ref.etag !== undefined ? readImmutable : readWhole)(ref, context)
}
