// The XML answers of object stores. Workers have no DOMParser.

import { parseXml, XmlElement } from '@rgrove/parse-xml'
import { ParquetFetchError } from '../base/errors.ts'
import { chunksOf, collect } from './http/body.ts'
import type { Meter } from './store.ts'

export type { XmlElement }

/** A page of 1,000 keys, each of the greatest length and percent-encoded, takes 3.5 MB. */
const MAX_ANSWER_BYTES = 16 * 2 ** 20

/** The root element. Undefined for text that is not a whole XML document. */
export function parseAnswer(text: string): XmlElement | undefined {
  try {
    // A store sends spaces to keep a slow answer alive.
    return parseXml(text.trimStart()).root ?? undefined
  } catch {
    return undefined
  }
}

/** The children of this name. */
export function findAll(parent: XmlElement | undefined, name: string): XmlElement[] {
  return (
    parent?.children.filter((child): child is XmlElement => child instanceof XmlElement && child.name === name) ?? []
  )
}

/** The text of the first child of this name. */
export function findText(parent: XmlElement | undefined, name: string): string | undefined {
  return findAll(parent, name)[0]?.text
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)
}

export async function readAnswer(response: Response, url: string, meter?: Meter): Promise<string> {
  const bytes = await collect(chunksOf(response), meter, MAX_ANSWER_BYTES)
  if (bytes !== undefined) return new TextDecoder().decode(bytes)
  const message = `The store's answer is over ${MAX_ANSWER_BYTES} bytes. Check \`endpoint\`.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', message, { url })
}
