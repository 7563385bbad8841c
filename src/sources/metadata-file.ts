import { redactUrl } from '../base/errors.ts'

/** Whether the URL names one version of an Iceberg table. */
export function isMetadataFile(url: string): boolean {
  return /\.metadata\.json(\.gz)?$/.test(redactUrl(url))
}
