import { FIRST_ORDER_ID, RIDE_COUNT, type SampleName, WEEKS } from '../../samples/catalog.ts'
import { plural } from './format.ts'
import { FRESH, type StoryName, type View } from './view.ts'
import type { Viewer } from './viewer.ts'

interface Story {
  title: string
  input: { sample: SampleName }
  where?: string
  /** A link to a story may be opened with any cache, so what it says of one comes from the figures. */
  caption(footers: { fetched: number; cached: number } | undefined): string
}

export const STORIES: Record<StoryName, Story> = {
  first: {
    title: 'First rows',
    input: { sample: 'orders' },
    caption: () =>
      'The first 100 of half a million rows. Only the start of each column is read, and no wasm is needed.',
  },
  needle: {
    title: 'Find a needle',
    input: { sample: 'orders' },
    where: `order_id = ${FIRST_ORDER_ID + 337_211n}`,
    caption: () => 'One order in half a million. Statistics rule out row groups, then the page index rules out pages.',
  },
  summaries: {
    title: 'Summarise',
    input: { sample: 'orders' },
    caption: () =>
      'Click a value or drag over bars in a heading. What the summaries fetched once, they find in the cache.',
  },
  dashboard: {
    title: 'SQL dashboard',
    input: { sample: 'rides' },
    caption: () => `Four statements over ${plural(RIDE_COUNT, 'ride')}. Drag over a heading, and all of them follow.`,
  },
  waves: {
    title: `Open ${WEEKS.length} files`,
    input: { sample: 'weekly' },
    caption: () => 'The files open together, in waves as wide as the connections allow.',
  },
  reload: {
    title: 'Reload from cache',
    input: { sample: 'weekly' },
    caption: (footers) =>
      footers?.fetched
        ? `This browser had not stored ${plural(footers.fetched, 'footer')}. Press the button to see a second visit.`
        : footers
          ? 'The footers came from IndexedDB. For five minutes they are trusted without asking the host.'
          : '',
  },
}

/** A link may name any story, but a story holds only for its own sample. */
export function storyOf({ story, input, statement }: View): StoryName | undefined {
  return story && !statement && 'sample' in input && input.sample === STORIES[story].input.sample ? story : undefined
}

export function tell(viewer: Viewer, story: StoryName): Promise<void> {
  const { input, where = '' } = STORIES[story]
  const view = { ...viewer.view, ...FRESH, input, query: { where }, story }
  return story === 'reload' ? viewer.reloadWith(view) : viewer.open(view, { cold: true })
}
