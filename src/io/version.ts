import { ParquetFetchError } from '../base/errors.ts'
import { DATE_VERSION, type FileIdentity, type ObservedIdentity } from '../stores/store.ts'

/** Milliseconds after which a file cannot be modified again under the same date. */
const SETTLED_AGE = 2000

const isDate = (version: string): boolean => version.startsWith(DATE_VERSION)

/** Holds a file to one version. ETags are compared with ETags, and dates with dates. */
export class VersionGuard {
  readonly size: number
  version: string | undefined
  confirmed = false
  readonly #url: string
  /** The version is only the user's word, and gives way to one that responses can show. */
  readonly #provisional: boolean
  readonly #openedAt = Date.now()
  #firstServedAt: number | undefined
  #etag: string | undefined
  #date: string | undefined
  #change: ParquetFetchError | undefined

  constructor(url: string, { size, version }: FileIdentity, provisional: boolean) {
    this.#url = url
    this.size = size
    this.version = version
    this.#provisional = provisional
    if (version !== undefined && isDate(version)) this.#date = version
    else this.#etag = version
  }

  /** Whether any response will do to confirm it. Dates move in steps of a second, so they count only beside a size. */
  get hasEtag(): boolean {
    return this.version !== undefined && !isDate(this.version)
  }

  /**
   * The version, once it is sure to stand for one content. A file that was modified just now may be modified again
   * within the same second and keep its date, and with it the ETag that nginx makes of date and size.
   */
  get cacheableVersion(): string | undefined {
    const { version } = this
    if (version === undefined || (this.#provisional && !this.confirmed)) return undefined
    const modified = Date.parse(this.#date?.slice(DATE_VERSION.length) ?? '')
    const restsOnDate = isDate(version) || version.startsWith(`${(modified / 1000).toString(16)}-`)
    return restsOnDate && (this.#firstServedAt ?? this.#openedAt) - modified < SETTLED_AGE ? undefined : version
  }

  throwIfChanged(): void {
    if (this.#change) throw this.#change
  }

  /** Marks the file as changed for good, and returns the error to throw. */
  changed(evidence: string, remedy = 'Read it again.'): ParquetFetchError {
    const message = `the file changed while it was being read (${evidence}). ${remedy}`
    this.#change ??= new ParquetFetchError('FILE_CHANGED', message, { url: this.#url })
    return this.#change
  }

  /** The error for a response from another version. */
  conflict(seen: ObservedIdentity): ParquetFetchError | undefined {
    const { etag, date } = validatorsOf(seen)
    if (seen.size !== undefined && seen.size !== this.size) return this.changed(`it is not ${this.size} bytes long`)
    if (etag !== undefined && this.#etag !== undefined) {
      return etag === this.#etag ? undefined : this.changed('its ETag differs', remedyFor('ETag', 'last-modified'))
    }
    if (date === undefined || this.#date === undefined || date === this.#date) return undefined
    return this.changed('its Last-Modified differs', remedyFor('Last-Modified', 'none'))
  }

  /** Checks a response, and learns from it what was not yet known. */
  observe(seen: ObservedIdentity): void {
    this.conflict(seen)
    this.throwIfChanged()
    const { etag, date } = validatorsOf(seen)
    this.#firstServedAt ??= seen.servedAt
    this.#etag ??= etag
    this.#date ??= date
    if (this.#provisional && !this.confirmed) {
      this.version = seen.version
      this.confirmed = true
    }
    const shown = this.version === undefined || this.version === (this.hasEtag ? etag : date)
    if (shown && (this.hasEtag || seen.size !== undefined)) this.confirmed = true
  }
}

function validatorsOf({ version, dateVersion }: ObservedIdentity): { etag?: string; date?: string } {
  return version !== undefined && isDate(version) ? { date: version } : { etag: version, date: dateVersion }
}

function remedyFor(header: string, validator: string): string {
  return `Read it again. If the host sends a new ${header} every time, set \`validator: '${validator}'\` for it in \`stores\`.`
}
