import type { Column } from '../../../../arrow/types.ts'
import type { Leaf } from '../../types.ts'
import { checkDecodedSize, slotBytes } from '../decoded-size.ts'
import { PageFault } from '../failure.ts'
import { type Page, type Pages, requireDictionary } from '../pages.ts'
import { Scratch } from './buffers.ts'
import { Dictionary } from './dictionary.ts'
import { type Capacity, LeafValues } from './leaf-values.ts'
import { levelReader, takeLevels } from './levels.ts'
import { Nesting } from './nesting.ts'
import { PageBody, type Tools } from './page-body.ts'

const scratch = new Scratch()

/** A data page whose cursor is past its repetition levels. It holds only until the next one is opened. */
export interface OpenPage {
  page: Page
  body: PageBody
  repetition: Uint8Array | undefined
}

/** With a `share` of one, all of the page is decompressed at once. */
export function openPage(page: Page, leaf: Leaf, tools: Tools, share: number): OpenPage {
  const body = new PageBody(page, tools, scratch)
  body.expect(0, share)
  return { page, body, repetition: leaf.repeated ? takeLevels(page, body, 'repetition', share) : undefined }
}

/** Builds one column from stretches of consecutive pages. */
export class ColumnReader {
  readonly #pages: Pages
  readonly #leaf: Leaf
  readonly #tools: Tools
  readonly #nesting: Nesting
  readonly #values: LeafValues
  #dictionary: Dictionary | undefined
  #levels = 0
  readonly #loadsAll: boolean

  constructor(pages: Pages, leaf: Leaf, tools: Tools, capacity: Capacity) {
    this.#pages = pages
    this.#leaf = leaf
    this.#tools = tools
    this.#loadsAll = capacity.keyBytes > 0 && (capacity.keyBytes < 4 || leaf.physicalType !== 'BYTE_ARRAY')
    this.#nesting = new Nesting(leaf)
    this.#values = new LeafValues(leaf, capacity)
  }

  get rows(): number {
    return this.#nesting.rows
  }

  get dictionary(): Dictionary {
    this.#dictionary ??= new Dictionary(requireDictionary(this.#pages, this.#leaf), this.#leaf, this.#tools)
    return this.#dictionary
  }

  get dictionaryShortfall(): number {
    return this.#dictionary?.shortfall ?? 0
  }

  /** Adds the page's levels from `start` up to `end`, and their values. */
  append({ page, body, repetition }: OpenPage, start: number, end: number): void {
    if (start === end) return
    const leaf = this.#leaf
    this.#levels += end - start
    checkDecodedSize(this.#levels * slotBytes(leaf), leaf)
    const share = end / page.numValues
    const definitions =
      leaf.maxDefinition > 0 ? levelReader(takeLevels(page, body, 'definition', share), leaf.maxDefinition) : undefined
    const repetitions = repetition && levelReader(repetition, leaf.maxRepetition)
    repetitions?.skip(start)
    const skip = this.#nesting.skip(definitions, start)
    const count = this.#nesting.append(repetitions, definitions, end - start)
    if (skip + count > page.numValues - (page.numNulls ?? 0)) throw new PageFault('it has fewer nulls than it states')
    if (page.usesDictionary && this.#loadsAll) this.dictionary.loadAll()
    if (page.usesDictionary && leaf.categorical) this.#values.listCategories(this.dictionary)
    if (count === 0 || leaf.valueType.kind === 'null') return
    body.expect(body.at, share)
    if (page.usesDictionary) this.#values.readKeys(this.dictionary, body, skip, count)
    else this.#values.read(page, body, skip, count)
  }

  finish(): Column {
    return this.#nesting.finish((slots) => this.#values.finish(slots))
  }
}
