import { ParquetFetchError } from '../../base/errors.ts'
import type { StoreOptions } from '../../base/options.ts'
import { checkEndpoint, locationOf } from '../location.ts'

/** The services whose uploads differ from Amazon's. */
export type Service = 'r2' | 'gcs' | 's3'

export function serviceOf({ endpoint }: StoreOptions): Service {
  const host = endpoint === undefined ? '' : new URL(endpoint.replace('{bucket}', 'bucket')).hostname
  if (host.endsWith('.r2.cloudflarestorage.com')) return 'r2'
  return /(^|\.)storage[\w.-]*\.googleapis\.com$/.test(host) ? 'gcs' : 's3'
}

export function regionOf(options: StoreOptions): string {
  return options.region ?? (serviceOf(options) === 's3' ? 'us-east-1' : 'auto')
}

export function checkAddress({ endpoint, region }: StoreOptions): void {
  if (region !== undefined && !/^[\w-]+$/.test(region)) {
    throw new ParquetFetchError('INVALID_QUERY', "`region` must be a name such as 'eu-west-1'.")
  }
  if (endpoint !== undefined) checkEndpoint(endpoint.replace('{bucket}', 'bucket'))
}

/** The web address of a URL's bucket, without a closing slash. */
export function bucketAddress(url: string, options: StoreOptions): string {
  const { host: bucket } = locationOf(url)
  // The name becomes part of a host name, so nothing in it may lead a signed request elsewhere.
  if (!/^[a-z0-9][\w.-]{0,254}$/i.test(bucket)) {
    throw new ParquetFetchError('INVALID_QUERY', 'The bucket name is not valid. Write s3://bucket/key.', { url })
  }
  const endpoint = options.endpoint?.replace(/\/$/, '')
  if (endpoint?.includes('{bucket}')) return endpoint.replace('{bucket}', bucket)
  if (endpoint !== undefined) return `${endpoint}/${bucket}`
  const region = regionOf(options)
  const zone = findZone(url)
  const host = `${zone ? `s3express-${zone}` : 's3'}.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`
  // Amazon's certificate does not cover a bucket name with a dot.
  return /^[a-z0-9-]+$/.test(bucket) ? `https://${bucket}.${host}` : `https://${host}/${bucket}`
}

/** The zone in the name of a directory bucket (S3 Express One Zone). */
export function findZone(url: string): string | undefined {
  return /^[^/]*\/\/[a-z0-9-]+?--([a-z0-9]+(?:-[a-z0-9]+)+)--xa?-s3(?:\/|$)/.exec(url)?.[1]
}
