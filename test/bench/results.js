import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus, totalmem, type } from 'node:os'
import { dirname } from 'node:path'

const tenths = (_, value) => (typeof value === 'number' ? Math.round(value * 10) / 10 : value)

/** A JSON file into which each measurement merges, by a path of keys. */
export function openResults(path) {
  const read = () => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {})
  return {
    get: (keys = []) => keys.reduce((node, key) => node?.[key], read()),
    set(keys, value) {
      const all = read()
      let node = all
      for (const key of keys.slice(0, -1)) {
        node[key] ??= {}
        node = node[key]
      }
      node[keys.at(-1)] = value
      const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`
      all.machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${memory}, ${type()}, Node ${process.versions.node}`
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(path, `${JSON.stringify(all, tenths, 2)}\n`)
    },
  }
}
