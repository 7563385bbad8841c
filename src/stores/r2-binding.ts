// As much of Cloudflare's R2 binding as the library uses, so that users need no type package.

export interface R2Object {
  key: string
  size: number
  etag: string
  uploaded?: Date
}

export interface R2Metadata {
  customMetadata: Record<string, string>
  httpMetadata: { contentType?: string }
}

export interface R2Part {
  partNumber: number
  etag: string
}

export interface R2Upload {
  uploadId: string
  uploadPart(partNumber: number, value: Uint8Array): Promise<R2Part>
  complete(parts: R2Part[]): Promise<unknown>
  abort(): Promise<void>
}

export interface R2Bucket {
  head(key: string): Promise<(R2Object & { customMetadata?: Record<string, string> }) | null>
  get(
    key: string,
    options: { range: { offset: number; length: number } },
  ): Promise<(R2Object & { body: unknown }) | null>
  put(
    key: string,
    value: Uint8Array,
    options: { onlyIf?: { etagDoesNotMatch: string } } & R2Metadata,
  ): Promise<R2Object | null>
  delete(key: string): Promise<void>
  list(options: {
    prefix: string
    cursor?: string
    delimiter?: string
    startAfter?: string
  }): Promise<{ objects: R2Object[]; truncated: boolean; cursor?: string }>
  createMultipartUpload(key: string, options: R2Metadata): Promise<R2Upload>
  resumeMultipartUpload(key: string, uploadId: string): R2Upload
}

export function isR2Bucket(value: unknown): value is R2Bucket {
  return typeof (value as R2Bucket | undefined)?.createMultipartUpload === 'function'
}
