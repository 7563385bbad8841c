import { plural } from './format.ts'

/** Says which columns some files lack, and which they spell otherwise. */
export function differencesOf(files: { file: string; names: string[] }[]): string[] {
  const columns = new Map<string, { name: string; files: Set<string> }>()
  const respelt = new Map<string, string>()
  for (const { file, names } of files) {
    for (const name of names) {
      const column = columns.get(name.toLowerCase()) ?? { name, files: new Set() }
      columns.set(name.toLowerCase(), column)
      column.files.add(file)
      if (!names.includes(column.name) && !respelt.has(name)) {
        respelt.set(name, `${file} spells “${column.name}” as “${name}”.`)
      }
    }
  }
  const missing = [...columns.values()].flatMap(({ name, files: having }) => {
    const [first, ...others] = files.filter(({ file }) => !having.has(file))
    const more = others.length > 0 ? ` and ${plural(others.length, 'more file')}` : ''
    return first ? [`“${name}” is missing from ${first.file}${more}, and is null there.`] : []
  })
  return [...missing, ...respelt.values()]
}
