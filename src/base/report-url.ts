import { redactUrl } from './errors.ts'
import { hashText } from './hash.ts'

/** A file's address as events and plans give it: without its query, which may hold a secret but may also choose the file. */
export function reportUrl(address: string): { url: string; queryHash?: string } {
  const query = /^https?:[^?#]*\?([^#]+)/i.exec(address)?.[1]
  return { url: redactUrl(address), ...(query && { queryHash: hashText(query).slice(0, 8) }) }
}
