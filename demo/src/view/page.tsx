import type { JSX } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { mapFiles } from '../model/byte-map.ts'
import type { Viewer } from '../model/viewer.ts'
import { ByteMap } from './byte-map.tsx'
import { ColumnList } from './column-list.tsx'
import { DropZone } from './drop-zone.tsx'
import { Figures } from './figures.tsx'
import { Header } from './header.tsx'
import { useChanges } from './hooks.ts'
import { Inspector } from './inspector.tsx'
import { Rows } from './rows.tsx'
import { StoryBar } from './story-bar.tsx'

export function Page({ viewer }: { viewer: Viewer }): JSX.Element {
  useChanges(viewer)
  const { opened, trace, result } = viewer
  const [hovered, setHovered] = useState<number>()
  const files = useMemo(
    () => (opened ? mapFiles(opened, trace.requests, viewer.earlier, result?.plan) : []),
    [opened, trace, trace.revision, result?.plan],
  )
  return (
    <>
      <Header viewer={viewer} />
      <main>
        <StoryBar viewer={viewer} />
        <section class="card" aria-label="What this view cost">
          <Figures viewer={viewer} />
          <ByteMap
            files={files}
            partial={opened !== undefined && !opened.complete}
            hovered={hovered === undefined ? undefined : trace.requests[hovered]}
            onHover={setHovered}
          />
        </section>
        <div class="card table">
          <Rows viewer={viewer} />
          <ColumnList viewer={viewer} />
        </div>
        <Inspector viewer={viewer} hovered={hovered} onHover={setHovered} />
      </main>
      <DropZone onFiles={(dropped) => viewer.openInput({ files: dropped })} />
    </>
  )
}
