import { SAMPLES, type SampleName } from '../../samples/catalog.ts'
import type { ReadSettings } from './read-settings.ts'

/** With a `folder`, the files' names are their paths, and this is the one to open. */
export type Input = { sample: SampleName } | { urls: string[] } | { files: File[]; folder?: string }

export interface Sort {
  column: string
  direction: 'asc' | 'desc'
}

export interface Query {
  where: string
  sort?: Sort
  /** Their names, or their numbers as in `1-40,45`. */
  columns?: string[] | string
}

export interface Statement {
  text: string
  /** One that came by link may read only `data`, until the visitor agrees. */
  mayReadAddresses: boolean
}

export const STORY_NAMES = ['first', 'needle', 'summaries', 'dashboard', 'waves', 'reload'] as const
export type StoryName = (typeof STORY_NAMES)[number]

/** Everything that decides what the page shows. All of it but dropped files and secrets lives in the address. */
export interface View {
  input: Input
  /** Of the store behind an s3:// or hf:// address. Empty: the default. */
  endpoint: string
  region: string
  /** It came from a link that left out its keys or its signature, so it waits for them. */
  lacksSecret: boolean
  read: ReadSettings
  /** The query is then asked of its result. */
  statement?: Statement
  query: Query
  /** The row at the top of the grid, from 0. */
  row: number
  /** Milliseconds added to each request for a sample. */
  latency: number
  merge: boolean
  story?: StoryName
}

/** What goes with one input, and starts afresh with the next. */
export const FRESH = {
  lacksSecret: false,
  read: { settings: {}, types: {} },
  statement: undefined,
  query: { where: '' },
  row: 0,
  story: undefined,
} satisfies Partial<View>

export const samplesUrl = (): string => new URL('samples/', location.href).href

/** The store that serves a dropped folder. */
export const DROPPED = 'dropped://files/'

export function sourcesOf(input: Input): string[] | File[] {
  if ('sample' in input) return SAMPLES[input.sample].paths.map((path) => samplesUrl() + path)
  if ('urls' in input) return input.urls
  return input.folder === undefined ? input.files : [DROPPED + input.folder]
}

export const urlsOf = (input: Input): string[] => ('urls' in input ? input.urls : [])

/** Splits only where a new address begins, since a key may hold spaces and commas. */
export function splitUrls(text: string): string[] {
  return text
    .trim()
    .split(/,?\s+(?=[a-z][a-z0-9]*:\/\/|\.{0,2}\/)/i)
    .filter(Boolean)
}
