import type { JSX } from 'preact'
import { MAX_LATENCY } from '../model/limits.ts'
import { STORIES, storyOf, tell } from '../model/stories.ts'
import { STORY_NAMES, type View } from '../model/view.ts'
import type { Viewer } from '../model/viewer.ts'
import { useDraft } from './hooks.ts'

export function StoryBar({ viewer }: { viewer: Viewer }): JSX.Element {
  const { view } = viewer
  const [latency, setLatency] = useDraft(view.latency, view.latency)
  const story = storyOf(view)
  const isSample = 'sample' in view.input
  const rerun = (change: Partial<View>): void => {
    // The reload story is about a warm cache, which a cold start ends.
    void viewer.open({ ...view, ...change, story: story === 'reload' ? undefined : story }, { cold: true })
  }
  return (
    <section class="stories" aria-label="Things to try">
      <div>
        <div class="chips">
          {STORY_NAMES.map((name) => (
            <button key={name} type="button" aria-pressed={story === name} onClick={() => tell(viewer, name)}>
              {STORIES[name].title}
            </button>
          ))}
        </div>
        <p class="note">
          {story
            ? STORIES[story].caption(viewer.opened?.footers)
            : 'See the rows, and the bytes they cost. Every figure is measured in this tab.'}
        </p>
      </div>
      <div class="network">
        <div class="knobs">
          <label>
            Added latency
            <input
              type="range"
              min={0}
              max={MAX_LATENCY}
              step={10}
              value={isSample ? latency : 0}
              disabled={!isSample}
              onInput={(event) => setLatency(event.currentTarget.valueAsNumber)}
              onChange={(event) => rerun({ latency: event.currentTarget.valueAsNumber })}
            />
            <span class="amount">{isSample ? latency : 0} ms</span>
          </label>
          <label>
            <input
              type="checkbox"
              role="switch"
              checked={view.merge}
              aria-checked={view.merge}
              disabled={'files' in view.input}
              onChange={(event) => rerun({ merge: event.currentTarget.checked })}
            />
            Merge ranges
          </label>
        </div>
        <p class="note">Real sample requests wait this long. Changes rerun cold.</p>
      </div>
    </section>
  )
}
