import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { RolldownOutput } from 'rolldown'

const INTRODUCTION = `# Third-party licences

parquet-fetch includes code of the packages below. parquet-wasm's binary is compiled from Apache Arrow's Rust
implementation (Apache-2.0, Copyright The Apache Software Foundation) and the crates that it depends on. It is changed
to import its memory, and its JavaScript is changed to allow several instances.
`

/** The licences of every package that has a module in one of these bundles, or one of these files. */
export function licences(bundles: RolldownOutput[], files: string[]): string {
  const chunks = bundles.flatMap(({ output }) => output.filter((file) => file.type === 'chunk'))
  const paths = [...files, ...chunks.flatMap((chunk) => chunk.moduleIds)]
  const folders = paths.flatMap((path) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(path)?.[0] ?? [])
  return [INTRODUCTION, ...[...new Set(folders)].sort().map(section)].join('\n')
}

function section(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file))
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship`)
  const texts = files.map((file) => `\`\`\`\n${readFileSync(join(folder, file), 'utf8').trim()}\n\`\`\`\n`)
  return [`## ${name} ${version} (${license})\n`, ...texts].join('\n')
}
