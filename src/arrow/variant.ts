// The binary encoding of Parquet's VARIANT. Its values come out as those of columns of the same types do.

import { ParquetFetchError } from '../base/errors.ts'
import { columnOf } from './build.ts'
import { formatBase64, formatUuid, utf8Decoder } from './bytes-text.ts'
import { viewOf } from './storage.ts'
import type { DataType, Scalar } from './types.ts'
import { longValue, type ValuePreset, valueReader } from './values.ts'

/** Objects and arrays inside each other. */
const MAX_VARIANT_DEPTH = 256

const PRIMITIVE = 0
const SHORT_STRING = 1
const OBJECT = 2

/** The primitive types that are a signed integer, by id: the type that it counts in, and its bytes. */
const TEMPORAL_TYPES: Record<number, [DataType, number] | undefined> = {
  11: [{ kind: 'date' }, 4],
  12: [{ kind: 'timestamp', unit: 'us', zone: 'UTC' }, 8],
  13: [{ kind: 'timestamp', unit: 'us' }, 8],
  17: [{ kind: 'time', unit: 'us' }, 8],
  18: [{ kind: 'timestamp', unit: 'ns', zone: 'UTC' }, 8],
  19: [{ kind: 'timestamp', unit: 'ns' }, 8],
}

export class VariantDecoder {
  readonly #name: string
  readonly #preset: ValuePreset
  readonly #text = utf8Decoder(true)
  #metadata: Uint8Array = new Uint8Array()
  #keys = new Map<number, string>()
  #value: Uint8Array = new Uint8Array()
  /** Each byte belongs to one value, so offsets that share bytes cannot multiply the result. */
  #unread = 0

  /** `name` is the column's, for errors. */
  constructor(name: string, preset: ValuePreset) {
    this.#name = name
    this.#preset = preset
  }

  decode(metadata: Uint8Array, value: Uint8Array): unknown {
    if ((this.#unsigned(metadata, 0, 1) & 15) !== 1) throw this.#unsupported('of a later version')
    if (metadata !== this.#metadata) this.#keys = new Map()
    this.#metadata = metadata
    this.#value = value
    this.#unread = value.length
    return this.#read(0, 0)
  }

  invalid(fault: string): ParquetFetchError {
    const cause = `Column '${this.#name}' has a damaged VARIANT: ${fault}.`
    return new ParquetFetchError('INVALID_FILE', `${cause} Read it without \`decode\`, or write the file again.`)
  }

  #read(at: number, depth: number): unknown {
    const [head] = this.#take(at, 1)
    const details = head >> 2
    if ((head & 3) === PRIMITIVE) return this.#primitive(details, at + 1)
    if ((head & 3) === SHORT_STRING) return this.#string(this.#take(at + 1, details))
    if (depth >= MAX_VARIANT_DEPTH) {
      const cause = `Column '${this.#name}' has a VARIANT that is nested more than ${MAX_VARIANT_DEPTH} levels deep.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Read it without \`decode\`.`)
    }
    const isObject = (head & 3) === OBJECT
    const offsetSize = (details & 3) + 1
    const idSize = isObject ? ((details >> 2) & 3) + 1 : 0
    const countSize = details & (isObject ? 16 : 4) ? 4 : 1
    const count = this.#unsigned(this.#take(at + 1, countSize), 0, countSize)
    const ids = this.#take(at + 1 + countSize, count * idSize)
    const offsets = this.#take(at + 1 + countSize + ids.length, (count + 1) * offsetSize)
    const start = at + 1 + countSize + ids.length + offsets.length
    const values = Array.from({ length: count }, (_, i) =>
      this.#read(start + this.#unsigned(offsets, i * offsetSize, offsetSize), depth + 1),
    )
    if (!isObject) return values
    return Object.fromEntries(values.map((value, i) => [this.#key(this.#unsigned(ids, i * idSize, idSize)), value]))
  }

  #primitive(id: number, at: number): unknown {
    switch (id) {
      case 0:
        return null
      case 1:
      case 2:
        return id === 1
      case 3:
      case 4:
      case 5: {
        const size = 2 ** (id - 3)
        const unused = 32 - 8 * size
        return (this.#unsigned(this.#take(at, size), 0, size) << unused) >> unused
      }
      case 6:
        return longValue({ name: this.#name }, this.#signed(at, 8), this.#preset)
      case 7:
        return this.#float(viewOf(this.#take(at, 8)).getFloat64(0, true))
      case 14:
        return this.#float(viewOf(this.#take(at, 4)).getFloat32(0, true))
      case 8:
      case 9:
      case 10: {
        const [scale] = this.#take(at, 1)
        return this.#as({ kind: 'decimal', bits: 128, precision: 38, scale }, this.#signed(at + 1, 2 ** (id - 6)))
      }
      case 15:
        return this.#preset === 'json' ? formatBase64(this.#sized(at)) : this.#sized(at).slice()
      case 16:
        return this.#string(this.#sized(at))
      case 20:
        return formatUuid(this.#take(at, 16))
    }
    const temporal = TEMPORAL_TYPES[id]
    if (!temporal) throw this.#unsupported(`of the unknown type ${id}`)
    const [type, size] = temporal
    return this.#as(type, this.#signed(at, size))
  }

  #as(type: DataType, value: Scalar): unknown {
    return valueReader({ name: this.#name, type, nullable: false }, columnOf(type, [value]), this.#preset)(0)
  }

  #float(value: number): unknown {
    return Number.isFinite(value) ? value : this.#as({ kind: 'float', bits: 64 }, value)
  }

  #key(id: number): string {
    const known = this.#keys.get(id)
    if (known !== undefined) return known
    const metadata = this.#metadata
    const size = (metadata[0] >> 6) + 1
    const count = this.#unsigned(metadata, 1, size)
    const first = 1 + size * (count + 2)
    const [start, end] = [id, id + 1].map((entry) => first + this.#unsigned(metadata, 1 + size * (entry + 1), size))
    if (id >= count || start > end || end > metadata.length) throw this.invalid('a key is not in its metadata')
    const key = this.#string(metadata.subarray(start, end))
    this.#keys.set(id, key)
    return key
  }

  #string(bytes: Uint8Array): string {
    try {
      return this.#text.decode(bytes)
    } catch {
      throw this.invalid('its text is not UTF-8')
    }
  }

  #sized(at: number): Uint8Array {
    return this.#take(at + 4, this.#unsigned(this.#take(at, 4), 0, 4))
  }

  #signed(at: number, size: number): bigint {
    return BigInt.asIntN(
      8 * size,
      this.#take(at, size).reduceRight((value, byte) => (value << 8n) | BigInt(byte), 0n),
    )
  }

  #unsigned(bytes: Uint8Array, at: number, size: number): number {
    if (at + size > bytes.length) throw this.invalid('it is cut off')
    let value = 0
    for (let i = at + size - 1; i >= at; i--) value = value * 256 + bytes[i]
    return value
  }

  #take(at: number, length: number): Uint8Array {
    this.#unread -= length
    if (at + length > this.#value.length) throw this.invalid('it is cut off')
    if (this.#unread < 0) throw this.invalid('its parts overlap')
    return this.#value.subarray(at, at + length)
  }

  #unsupported(kind: string): ParquetFetchError {
    return new ParquetFetchError(
      'UNSUPPORTED',
      `Column '${this.#name}' has a VARIANT ${kind}. Read it without \`decode\`.`,
    )
  }
}
