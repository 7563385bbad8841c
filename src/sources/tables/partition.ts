import { columnOf, nullColumn } from '../../arrow/build.ts'
import type { Column, Field, Scalar } from '../../arrow/types.ts'
import type { LeafPredicate } from '../../expr/predicate.ts'
import { valueOutcomes } from '../../filter/outcomes.ts'
import type { Outcomes } from '../../filter/types.ts'
import type { ColumnOrigin } from '../table-source.ts'

/** The columns that have one value in all files of a partition. Those files share one of these. */
export class Partition {
  /** For `DataFile.partition`. */
  readonly texts: ReadonlyMap<string, string | null>
  readonly #fields: Field[]
  readonly #values: (Scalar | string | null)[]

  /** `values` fit their fields' types. */
  constructor(fields: Field[], values: (Scalar | string | null)[], texts: (string | null)[]) {
    this.texts = new Map(fields.map(({ name }, at) => [name, texts[at]]))
    this.#fields = fields
    this.#values = values
  }

  /** Undefined for any other column. */
  locate(path: string[]): (ColumnOrigin & { constant: Column | undefined }) | undefined {
    const at = this.#fields.findIndex(({ name }) => name === path[0])
    if (at < 0) return undefined
    return { constant: this.#values[at] === null ? undefined : columnOf(this.#fields[at].type, [this.#values[at]]) }
  }

  /** For `Evidence.partition`. */
  outcomes(leaf: LeafPredicate, path: string[]): Outcomes | undefined {
    const origin = this.locate(path)
    return origin && valueOutcomes(leaf, origin.constant ?? nullColumn(leaf.type, 1))
  }
}
