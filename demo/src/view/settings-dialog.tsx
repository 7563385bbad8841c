import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { COLUMN_TYPES, SETTING_NAMES, type SettingName, settingOf } from '../model/read-settings.ts'
import type { Viewer } from '../model/viewer.ts'
import { Choice } from './choice.tsx'
import { Dialog } from './dialog.tsx'

interface Props {
  viewer: Viewer
  /** The field to start at. */
  focus: SettingName
  onClose(): void
}

export function SettingsDialog({ viewer, focus, onClose }: Props): JSX.Element {
  const [settings, setSettings] = useState(viewer.view.read.settings)
  const [types, setTypes] = useState(Object.entries(viewer.view.read.types))
  const set = (name: SettingName, text: string): void => setSettings({ ...settings, [name]: text })
  // The last line is always free, for one more column.
  const lines: [string, string][] = [...types, ['', COLUMN_TYPES[0]]]
  const setLine = (at: number, line: [string, string]): void => setTypes(types.toSpliced(at, 1, line))

  const apply = (event: Event): void => {
    event.preventDefault()
    onClose()
    viewer.openTyped({
      read: { settings, types: Object.fromEntries(types.filter(([name]) => name)) },
      story: undefined,
    })
  }

  return (
    <Dialog title="Read options" onClose={onClose}>
      <form class="settings" onSubmit={apply}>
        <div class="fields">
          {SETTING_NAMES.map((name) => {
            const { label, choices, hint } = settingOf(name)
            const value = settings[name] ?? ''
            if (choices) {
              const options: [string, string][] = [['', 'Automatic'], ...Object.entries(choices)]
              return <Choice key={name} {...{ label, value, options }} onChange={(text) => set(name, text)} />
            }
            return (
              <label key={name}>
                {label}
                <input
                  type="text"
                  placeholder={hint}
                  autofocus={name === focus}
                  value={value}
                  onInput={(event) => set(name, event.currentTarget.value)}
                />
              </label>
            )
          })}
        </div>
        {lines.map(([name, type], at) => (
          <div key={at} class="fields">
            <label>
              Read the column
              <input
                type="text"
                list="column-names"
                value={name}
                onInput={(event) => setLine(at, [event.currentTarget.value, type])}
              />
            </label>
            <Choice
              label="As"
              value={type}
              options={[...new Set([...COLUMN_TYPES, type])].map((one) => [one, one])}
              onChange={(chosen) => setLine(at, [name, chosen])}
            />
          </div>
        ))}
        <datalist id="column-names">
          {viewer.opened?.columns.map(({ field }) => (
            <option key={field.name} value={field.name} />
          ))}
        </datalist>
        <button type="submit" class="primary">
          Open with these
        </button>
      </form>
    </Dialog>
  )
}
