import type { Column } from '../../../../arrow/types.ts'
import type { Leaf } from '../../types.ts'
import { checkDecodedSize, slotBytes } from '../decoded-size.ts'
import { PageFault } from '../failure.ts'
import { type Page, type Pages, requireDictionary } from '../pages.ts'
import { type ChunkTools, Dictionary } from './dictionary.ts'
import { type Capacity, LeafValues } from './leaf-values.ts'
import { levelReader, takeLevels } from './levels.ts'
import { Nesting } from './nesting.ts'
import { PageBody, type Section, type Tools } from './page-body.ts'

/** A data page whose cursor is past its repetition levels. It holds only until the next one is opened. */
export interface OpenPage {
  page: Page
  body: PageBody
  repetition: Section | undefined
}

/** With a `share` of one, all of the page is decompressed at once. */
export function openPage(page: Page, leaf: Leaf, tools: Tools, share: number): OpenPage {
  const body = new PageBody(page, tools, 'page')
  body.expect(0, share)
  return { page, body, repetition: leaf.repeated ? takeLevels(page, body, 'repetition', share) : undefined }
}

/** Builds one column from stretches of consecutive pages. */
export class ColumnReader {
  readonly #pages: Pages
  readonly #leaf: Leaf
  readonly #tools: ChunkTools
  readonly #nesting: Nesting
  readonly #values: LeafValues
  #dictionary: Dictionary | undefined
  #levels = 0
  readonly #keepsKeys: boolean

  constructor(pages: Pages, leaf: Leaf, tools: ChunkTools, capacity: Capacity) {
    this.#pages = pages
    this.#leaf = leaf
    this.#tools = tools
    this.#keepsKeys = capacity.keyBytes > 0
    this.#nesting = new Nesting(leaf)
    this.#values = new LeafValues(leaf, capacity, tools.kernel)
  }

  get rows(): number {
    return this.#nesting.rows
  }

  get dictionary(): Dictionary {
    this.#dictionary ??= new Dictionary(
      requireDictionary(this.#pages, this.#leaf),
      this.#leaf,
      this.#tools,
      this.#keepsKeys,
    )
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
    const repetitions = repetition && levelReader(repetition, leaf.maxRepetition, start)
    const skip = this.#nesting.skip(definitions, start)
    const count = this.#nesting.append(repetitions, definitions, end - start)
    if (skip + count > page.numValues - (page.numNulls ?? 0)) throw new PageFault('it has fewer nulls than it states')
    if (page.usesDictionary && leaf.categorical) this.#values.listCategories(this.dictionary)
    // A delta encoding has a header even where all values are null, and damage can show in it.
    const hasHeader = page.encoding.startsWith('DELTA') && body.at < body.size
    if ((count === 0 && !hasHeader) || leaf.valueType.kind === 'null') return
    body.expect(body.at, share)
    if (page.usesDictionary) this.#values.readKeys(this.dictionary, body, skip, count)
    else this.#values.read(page, body, skip, count)
  }

  finish(): Column {
    return this.#nesting.finish((slots) => this.#values.finish(slots))
  }
}
