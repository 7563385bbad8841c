// One multipart upload to R2 that goes on over many steps. R2 wants parts of one size, so the bytes that are left at the
// end of a step wait for the next in a scratch object.

import { ParquetFetchError } from '../../base/errors.ts'
import { randomToken, WRITE_MARK } from '../../base/token.ts'
import { alreadyExists } from '../../stores/failures.ts'
import { MAX_PARTS, FIRST_PART_SIZE as PART_SIZE } from '../../stores/parts.ts'
import type { R2Bucket, R2Metadata, R2Part, R2Upload } from '../../stores/r2-binding.ts'

export interface Target {
  bucket: R2Bucket
  key: string
  /** The export's id, which marks its object and names its scratch folder. */
  id: string
  overwrite: boolean
  contentType: string
}

/** A scratch object. Each try of a step makes its own, so one that is still running can spoil none. */
export interface Scratch {
  key: string
  length: number
}

/** Wildcards skip a folder whose name starts with `_`. */
const scratchFolder = ({ id }: Target): string => `_exports/${id}/`

function describeObject({ id, contentType }: Target): R2Metadata {
  return { customMetadata: { [WRITE_MARK]: id }, httpMetadata: { contentType } }
}

export async function saveScratch(target: Target, bytes: Uint8Array): Promise<Scratch> {
  const key = scratchFolder(target) + randomToken()
  if (bytes.length > 0) await target.bucket.put(key, bytes, describeObject(target))
  return { key, length: bytes.length }
}

export async function loadScratch({ bucket }: Target, { key, length }: Scratch): Promise<Uint8Array> {
  if (length === 0) return new Uint8Array(0)
  const object = await bucket.get(key, { range: { offset: 0, length } })
  if (object) return new Uint8Array(await new Response(object.body as ReadableStream).arrayBuffer())
  throw new ParquetFetchError('NOT_FOUND', `${key} was deleted while the export ran. Start it again.`)
}

export async function beginUpload(target: Target): Promise<string> {
  return (await target.bucket.createMultipartUpload(target.key, describeObject(target))).uploadId
}

/** Removes the scratch objects, and the upload unless it was completed. */
export async function cleanUp(target: Target, uploadId: string): Promise<void> {
  const { bucket, key } = target
  // R2 refuses to abort an upload that has ended.
  await bucket
    .resumeMultipartUpload(key, uploadId)
    .abort()
    .catch(() => {})
  for (let more = true; more; ) {
    const { objects, truncated } = await bucket.list({ prefix: scratchFolder(target) })
    for (const object of objects) await bucket.delete(object.key)
    more = truncated
  }
}

/** True if this export has made the object. Throws if another has, unless it may be overwritten. */
export async function isPublished({ bucket, key, id, overwrite }: Target): Promise<boolean> {
  const object = await bucket.head(key)
  const isOurs = object?.customMetadata?.[WRITE_MARK] === id
  if (object && !isOurs && !overwrite) throw alreadyExists(key)
  return isOurs
}

/** Cuts one step's bytes into parts. */
export class PartWriter {
  /** The parts that this step has sent. */
  readonly parts: R2Part[] = []
  readonly #target: Target
  readonly #upload: R2Upload
  readonly #partsBefore: number
  readonly #buffer = new Uint8Array(PART_SIZE)
  #filled = 0

  constructor(target: Target, uploadId: string, partsBefore: number) {
    this.#target = target
    this.#upload = target.bucket.resumeMultipartUpload(target.key, uploadId)
    this.#partsBefore = partsBefore
  }

  /** What is in no part yet. */
  get rest(): Uint8Array {
    return this.#buffer.subarray(0, this.#filled)
  }

  async write(bytes: Uint8Array): Promise<void> {
    for (let at = 0; at < bytes.length; ) {
      // A full part waits for the next byte, so that the last part is never empty.
      if (this.#filled === PART_SIZE) await this.#send()
      const piece = bytes.subarray(at, at + PART_SIZE - this.#filled)
      this.#buffer.set(piece, this.#filled)
      this.#filled += piece.length
      at += piece.length
    }
  }

  /** Makes the object appear. A binding refuses to overwrite only in a single put, so a look comes first. */
  async publish(earlier: R2Part[]): Promise<void> {
    const target = this.#target
    if (earlier.length + this.parts.length === 0) {
      const condition = target.overwrite ? {} : { onlyIf: { etagDoesNotMatch: '*' } }
      if (!(await target.bucket.put(target.key, this.rest, { ...describeObject(target), ...condition })))
        throw alreadyExists(target.key)
      return
    }
    await this.#send()
    if (!(await isPublished(target))) await this.#upload.complete([...earlier, ...this.parts])
  }

  async #send(): Promise<void> {
    const partNumber = this.#partsBefore + this.parts.length + 1
    if (partNumber > MAX_PARTS) {
      const message = `An export has at most ${MAX_PARTS * PART_SIZE} bytes. Split it with \`shard\`.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', message)
    }
    const { etag } = await this.#upload.uploadPart(partNumber, this.rest)
    this.parts.push({ partNumber, etag })
    this.#filled = 0
  }
}
