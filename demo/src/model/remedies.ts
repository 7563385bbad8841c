import { messageOf } from './format.ts'
import { type ReadSettings, SETTING_NAMES, type SettingName, settingOf } from './read-settings.ts'

/** Either the settings to open the files with, or one that the user has to type. */
export type Remedy = { label: string } & ({ read: ReadSettings } | { ask: SettingName })

const TABLE_FORMATS = ['iceberg', 'delta', 'paimon']

/** Options and operators that only a program can give. */
const OF_PROGRAMS =
  /`(stores|catalogs?|headers|authorize|credentials|sas|withCredentials|validator|io|cache|memory|workers|max[A-Z]\w+|batch[A-Z]\w+|tables|addresses|params|columns|where|limit|decode|values)\b|\$[a-z]+\b[`:]|\bio\.\w/

/** An error's message, less the advice that a visitor cannot follow. */
export function explainError(error: unknown): string {
  const [cause, ...advice] = messageOf(error).split(/(?<=[.?])\s+(?=[A-Z])/)
  return [cause, ...advice.filter((sentence) => !OF_PROGRAMS.test(sentence))].join(' ')
}

/** What the page can do about the options that an error's message names. `isFolder`: the address may be a table's. */
export function remediesFor(message: string, read: ReadSettings, isFolder: boolean): Remedy[] {
  const changed = (name: SettingName, text: string): ReadSettings => ({
    ...read,
    settings: { ...read.settings, [name]: text },
  })
  const remedies = typeRemedies(message, read)
  const nullText = /: "([^",]+)" does not fit.*csv\.nulls/.exec(message)?.[1]
  if (nullText) {
    const texts = [read.settings['csv.nulls'], nullText].filter(Boolean).join(', ')
    remedies.push({ label: `Read “${nullText}” as null`, read: changed('csv.nulls', texts) })
  }
  for (const name of SETTING_NAMES) {
    // A bare `format` or `version` is an ordinary word too.
    const isNamed = message.includes(name.includes('.') ? name : `\`${name}`)
    if (!(isNamed || (name === 'format' && isFolder)) || (name === 'csv.nulls' && nullText)) continue
    const { label, choices } = settingOf(name)
    if (!choices) remedies.push({ label: `${label}…`, ask: name })
    const advised = name === 'format' ? (/`format: '([\w-]+)'`/.exec(message)?.slice(1) ?? []) : []
    for (const [text, title] of Object.entries(choices ?? {})) {
      const fits = advised.length > 0 ? advised.includes(text) : TABLE_FORMATS.includes(text) === isFolder
      if (text !== read.settings[name] && (name !== 'format' || fits)) {
        remedies.push({ label: title, read: changed(name, text) })
      }
    }
  }
  return remedies
}

function typeRemedies(message: string, read: ReadSettings): Remedy[] {
  const [, advisedColumn, advisedType] = /types: \{ (".*"): '(\w+)' \}/.exec(message) ?? []
  const column: string | undefined = advisedColumn
    ? JSON.parse(advisedColumn)
    : /column ["'](.+?)["'][ ,:].*`types`/is.exec(message)?.[1]
  if (column === undefined) return []
  const type = advisedType ?? /as '([\w()]+)'/.exec(message)?.[1] ?? 'string'
  if (read.types[column] === type) return []
  const types = { ...read.types, [column]: type }
  return [{ label: `Read ${column} as ${type === 'string' ? 'text' : type}`, read: { ...read, types } }]
}
