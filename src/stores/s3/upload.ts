import { hasCode, ParquetFetchError } from '../../base/errors.ts'
import type { AtomicWriter, StoreOptions } from '../../base/options.ts'
import { randomToken, WRITE_MARK } from '../../base/token.ts'
import { alreadyExists, cannotRefuseOverwrite } from '../failures.ts'
import { draftInParts, FIRST_PART_SIZE, growingPartSize, type Multipart } from '../parts.ts'
import { publishOnce } from '../publish.ts'
import type { CreateOptions, Requester } from '../store.ts'
import { atomicWriter } from '../writer.ts'
import { escapeXml, findText } from '../xml.ts'
import { serviceOf } from './address.ts'
import { COMPLETED, type S3Answer, type S3Client, type S3Request } from './client.ts'

type Request = Omit<S3Request, 'url'>

/** One PUT for a small object, else a multipart upload. Nothing is visible under the key before the last request. */
export function startUpload(
  client: S3Client,
  url: string,
  { overwrite, contentType, partSize, ...options }: CreateOptions & StoreOptions,
  requester: Requester,
): AtomicWriter {
  const service = serviceOf(options)
  const mark = randomToken()
  // Google has its own precondition, and refuses a request that has headers of both families.
  const googleOnly = service === 'gcs' && !overwrite
  const markHeader = `x-${googleOnly ? 'goog' : 'amz'}-meta-${WRITE_MARK}`
  const metadata = { [markHeader]: mark, 'content-type': contentType ?? 'application/octet-stream' }
  const condition: Record<string, string> = {}
  if (googleOnly) condition['x-goog-if-generation-match'] = '0'
  else if (!overwrite) condition['if-none-match'] = '*'

  const send = (request: Request): Promise<S3Answer> => client.call({ url, ...request }, requester)

  /** Some services ignore `If-None-Match`, so a look comes first. Keys that may only write cannot look. */
  async function refuseIfTaken(): Promise<void> {
    if (overwrite || googleOnly || options.endpoint === undefined) return
    try {
      await send({ method: 'HEAD' })
    } catch (error) {
      if (hasCode(error, 'NOT_FOUND') || hasCode(error, 'ACCESS_DENIED')) return
      throw error
    }
    throw alreadyExists(url)
  }

  async function publish(request: Request, size: number): Promise<void> {
    await refuseIfTaken()
    const head = async (): Promise<Response> => (await send({ method: 'HEAD' })).response
    const markHeaders = [`x-amz-meta-${WRITE_MARK}`, markHeader]
    await publishOnce({ url, size, overwrite, mark, markHeaders, head }, (onTry) => send({ ...request, onTry }))
  }

  async function begin(): Promise<Multipart> {
    if (googleOnly)
      throw cannotRefuseOverwrite(url, 'Google Cloud Storage takes a file larger than `partSize` in parts')
    await refuseIfTaken()
    const started = await send({
      method: 'POST',
      query: { uploads: '' },
      // R2 is reported to take the condition here, and to ignore it when the upload is completed.
      headers: service === 'r2' ? { ...metadata, ...condition } : metadata,
      creates: true,
      expect: 'InitiateMultipartUploadResult',
    })
    const uploadId = findText(started.xml, 'UploadId')
    if (!uploadId) throw new ParquetFetchError('UNSUPPORTED', 'The store gave no upload id. Check `endpoint`.', { url })
    let size = 0
    return {
      async send(number, body, signal) {
        size += body.length
        const { response } = await send({ method: 'PUT', query: { partNumber: `${number}`, uploadId }, body, signal })
        const etag = response.headers.get('etag')
        if (etag) return etag
        throw new ParquetFetchError('UNSUPPORTED', "A part's ETag is hidden. Expose ETag in the bucket's CORS rules.", {
          url,
        })
      },
      complete(etags) {
        const parts = etags.map(
          (etag, i) => `<Part><PartNumber>${i + 1}</PartNumber><ETag>${escapeXml(etag)}</ETag></Part>`,
        )
        const body = new TextEncoder().encode(`<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`)
        const headers = { ...condition, 'content-type': 'application/xml' }
        return publish({ method: 'POST', query: { uploadId }, headers, body, expect: COMPLETED }, size)
      },
      abort: async () => void (await send({ method: 'DELETE', query: { uploadId } })),
    }
  }

  const put = (body: Uint8Array<ArrayBuffer>): Promise<void> =>
    publish({ method: 'PUT', headers: { ...metadata, ...condition }, body, creates: true }, body.length)
  // R2 wants parts of one size.
  const fixed = partSize ?? (service === 'r2' ? FIRST_PART_SIZE : undefined)
  return atomicWriter(url, draftInParts({ put, begin }, fixed ? () => fixed : growingPartSize))
}
