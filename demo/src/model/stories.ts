import { FIRST_ORDER_ID, WEEKS } from '../../samples/catalog.ts'
import type { Input, Query, StoryName } from './view.ts'
import type { Viewer } from './viewer.ts'

interface Story {
  title: string
  text: string
  input: Input
  query: Query
}

export const STORIES: Record<StoryName, Story> = {
  needle: {
    title: 'Find a needle',
    text: 'One order in half a million, from a cold start. Statistics rule out row groups, then the page index rules out pages.',
    input: { sample: 'orders' },
    query: { where: `order_id = ${FIRST_ORDER_ID + 337_211n}` },
  },
  waves: {
    title: `Open ${WEEKS.length} files`,
    text: 'The footers are asked for together, in waves as wide as the connections allow. Data is read only for the rows on screen.',
    input: { sample: 'weekly' },
    query: { where: '' },
  },
  reload: {
    title: 'Reload from cache',
    text: 'The page has reloaded, and its footers come from IndexedDB. For five minutes they are trusted without asking the host.',
    input: { sample: 'weekly' },
    query: { where: '' },
  },
}

export function tell(viewer: Viewer, story: StoryName): Promise<void> {
  const { input, query } = STORIES[story]
  const view = { ...viewer.view, input, query, story }
  return story === 'reload' ? viewer.reloadWith(view) : viewer.open(view, { cold: true })
}
