import { hasCode, ParquetFetchError } from '../../base/errors.ts'
import type { ListedFile } from '../../stores/store.ts'
import type { SourceContext } from '../table-source.ts'
import { listFolder, perScan, probeUpwards, readListed, readWhole } from '../tables/files.ts'
import { numberedFiles } from './numbered-files.ts'
import { PaimonSchema } from './schema.ts'

/** Most tables have had fewer schemas than this, so one wave finds the newest. */
const FIRST_WAVE = 4

/** A table's schemas, each read once. */
export class SchemaFiles {
  readonly #root: string
  readonly #prefix: string
  readonly #known = new Map<number, PaimonSchema>()
  #listed: Map<number, ListedFile> | undefined

  constructor(root: string, listed: ListedFile[] | undefined) {
    this.#root = root
    this.#prefix = `${root}schema/schema-`
    this.#listed = listed && numberedFiles(listed, this.#prefix)
  }

  known(id: number): PaimonSchema | undefined {
    return this.#known.get(id)
  }

  async read(id: number, context: SourceContext): Promise<PaimonSchema> {
    const load = async (): Promise<PaimonSchema> => {
      const file = this.#listed?.get(id)
      return this.#keep(id, await (file ? readListed(file, context) : readWhole({ url: this.#prefix + id }, context)))
    }
    return this.#known.get(id) ?? perScan(context, `schema ${this.#prefix}${id}`, load)
  }

  /** `atLeast` gives the schema of the newest snapshot, which is being looked for at the same time. */
  async newest(atLeast: () => Promise<number>, context: SourceContext): Promise<PaimonSchema> {
    if (!this.#listed) {
      const files = await listFolder(`${this.#root}schema/`, context)
      this.#listed = files && numberedFiles(files, this.#prefix)
    }
    let id = [...(this.#listed?.keys() ?? [])].reduce((most, other) => Math.max(most, other), -1)
    if (!this.#listed) {
      id = await this.#probe(0, FIRST_WAVE - 1, context)
      if (id === FIRST_WAVE - 1) id = await this.#probe(Math.max(id, await atLeast()) + 1, Infinity, context)
    }
    if (id < 0) await this.checkExists(context)
    const schema = await this.read(Math.max(0, id), context)
    return this.read(Math.max(schema.id, await atLeast()), context)
  }

  /** Tells a folder that is no table, or may not be read, from a table that lacks something. */
  async checkExists(context: SourceContext): Promise<void> {
    await this.read(0, context).catch((error) => {
      const message = "there is no Paimon table here: it has no schema/schema-0. Give the table's own folder."
      throw hasCode(error, 'NOT_FOUND') ? new ParquetFetchError('NOT_FOUND', message, { url: this.#root }) : error
    })
  }

  /** The last id from `first` to `last` that is there, or the one before `first`. */
  async #probe(first: number, last: number, context: SourceContext): Promise<number> {
    let id = first - 1
    const start = { first, width: FIRST_WAVE, known: first > 0 ? this.#prefix + id : undefined }
    for await (const { number, bytes } of probeUpwards((tried) => this.#prefix + tried, start, context)) {
      id = this.#keep(number, bytes).id
      if (id === last) break
    }
    return id
  }

  #keep(id: number, bytes: Uint8Array): PaimonSchema {
    const schema = this.#known.get(id) ?? new PaimonSchema(id, bytes, this.#prefix + id)
    this.#known.set(id, schema)
    return schema
  }
}
