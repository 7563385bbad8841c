import type { JSX } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { mapFiles } from '../model/byte-map.ts'
import type { SettingName } from '../model/read-settings.ts'
import { storyOf } from '../model/stories.ts'
import type { Viewer } from '../model/viewer.ts'
import { ByteMap } from './byte-map.tsx'
import { ColumnList } from './column-list.tsx'
import { Dashboard } from './dashboard.tsx'
import { DropZone } from './drop-zone.tsx'
import { Figures } from './figures.tsx'
import { Header } from './header.tsx'
import { useChanges } from './hooks.ts'
import { Inspector } from './inspector.tsx'
import { Rows } from './rows.tsx'
import { SettingsDialog } from './settings-dialog.tsx'
import { StoryBar } from './story-bar.tsx'

export function Page({ viewer }: { viewer: Viewer }): JSX.Element {
  useChanges(viewer)
  const { opened, trace, result } = viewer
  const [hovered, setHovered] = useState<number>()
  const [setting, setSetting] = useState<SettingName>()
  const files = useMemo(
    () => (opened ? mapFiles(opened, trace, viewer.earlier, result?.plan) : []),
    [opened, trace, trace.revision, trace.plans.length, result?.plan],
  )
  return (
    <>
      <Header viewer={viewer} onSettings={() => setSetting('format')} />
      <main>
        <StoryBar viewer={viewer} />
        <section class="card" aria-label="What this view cost">
          <Figures viewer={viewer} files={files} />
          <ByteMap
            files={files}
            partial={opened !== undefined && !opened.complete}
            hovered={hovered === undefined ? undefined : trace.requests[hovered]}
            onHover={setHovered}
          />
        </section>
        {result && storyOf(viewer.view) === 'dashboard' && <Dashboard viewer={viewer} result={result} />}
        <div class="card table">
          <Rows viewer={viewer} onSettings={setSetting} />
          <ColumnList viewer={viewer} />
        </div>
        <Inspector viewer={viewer} hovered={hovered} onHover={setHovered} />
      </main>
      <DropZone viewer={viewer} />
      {setting && <SettingsDialog viewer={viewer} focus={setting} onClose={() => setSetting(undefined)} />}
    </>
  )
}
