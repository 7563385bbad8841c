// The code of what the page shows.

import { type Access, NO_ACCESS } from './access.ts'
import type { Chart } from './chart.ts'
import { clientOptionsOf } from './connection.ts'
import { BLOCK_ROWS } from './limits.ts'
import type { Opened } from './opened.ts'
import { selectRows, shownColumns } from './query.ts'
import type { Result } from './result.ts'
import { hasSecret, withoutSecrets } from './secrets.ts'
import { endComment, withoutSemicolon } from './sql-text.ts'
import { DROPPED, sourcesOf, type View } from './view.ts'

const PLACEHOLDERS = {
  accessKeyId: 'YOUR_KEY',
  secretAccessKey: 'YOUR_SECRET',
  sessionToken: 'YOUR_TOKEN',
  token: 'YOUR_TOKEN',
}
const LINE_WIDTH = 100

/** Code that goes in as it is. */
class Code {
  readonly text: string
  constructor(text: string) {
    this.text = text
  }
}

/** JSON's escapes are JavaScript's too, so no name or filter can break out of its string. */
function literal(value: unknown, indent = ''): string {
  if (value instanceof Code) return value.text
  if (typeof value !== 'object' || value === null) {
    const json = JSON.stringify(value)
    return typeof value !== 'string' || /['\\]/.test(json) ? json : `'${json.slice(1, -1)}'`
  }
  const keyOf = (name: string): string =>
    /^[a-z$][\w$]*$/i.test(name) ? name : name === '__proto__' ? `['${name}']` : literal(name)
  const items = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => (Array.isArray(value) ? '' : `${keyOf(name)}: `) + literal(item, `${indent}  `))
  const [open, close, space] = Array.isArray(value) ? ['[', ']', ''] : ['{', '}', ' ']
  const line = open + space + items.join(', ') + space + close
  if (line.length < LINE_WIDTH && !line.includes('\n')) return line
  return `${open}\n${items.map((item) => `${indent}  ${item},\n`).join('')}${indent}${close}`
}

/** SQL keeps its lines, and nothing in it can end the string or run as code. */
function template(text: string): Code {
  return new Code(`\`${text.replace(/[`\\]|\$\{/g, '\\$&').replaceAll('\r', '\\r')}\``)
}

function sourceLines({ input }: View): string[] {
  if ('files' in input) {
    const attributes = { type: 'file', [input.folder === undefined ? 'multiple' : 'webkitdirectory']: true }
    return [
      `const picker = Object.assign(document.createElement('input'), ${literal(attributes)})`,
      'document.body.prepend(picker)',
      "await new Promise((picked) => picker.addEventListener('change', picked))",
      ...(input.folder === undefined
        ? ['const source = [...picker.files]']
        : [
            'const files = [...picker.files].map((file) => new File([file], file.webkitRelativePath))',
            `const source = ${literal(DROPPED + input.folder)}`,
          ]),
    ]
  }
  const urls = sourcesOf(input).map((given) => {
    const url = /^\w+:/.test(String(given)) ? String(given) : new URL(String(given), location.href).href
    const plain = withoutSecrets(url)
    return hasSecret(url) ? `${plain}${plain.includes('?') ? '&' : '?'}YOUR_SIGNATURE` : plain
  })
  const same = urls.length > 1 && new Set(urls).size === 1
  return [
    `const source = ${same ? `Array(${urls.length}).fill(${literal(urls[0])})` : literal(urls.length > 1 ? urls : urls[0])}`,
  ]
}

export interface Subject {
  view: View
  opened: Opened
  access: Access
}

/** The start of a module, up to a `rows` that a scan's options or a statement give. */
function rowsLines({ view, opened, access }: Subject, query: object | string, decode: string[] = []): string[] {
  const secrets = Object.entries(PLACEHOLDERS).filter(([name]) => access[name as keyof Access])
  const isFolder = 'files' in view.input && view.input.folder !== undefined
  const client = {
    ...clientOptionsOf(view, { ...NO_ACCESS, ...Object.fromEntries(secrets) }),
    ...(isFolder && { stores: { [DROPPED]: new Code('files') } }),
  }
  const hasClient = Object.keys(client).length > 0
  const call = (method: string, ...args: unknown[]): string =>
    `await ${hasClient ? 'client.' : ''}${method}(${args.map((arg) => literal(arg)).join(', ')})`
  const source = new Code('source')
  const toArray = `.toArray(${decode.length > 0 ? literal({ decode, keepInvalid: true }) : ''})`
  const isSql = typeof query === 'string'
  const allowed = { tables: new Code('{ data }'), addresses: view.statement?.mayReadAddresses || undefined }
  return [
    `import { ${hasClient ? 'createClient' : isSql ? 'open, sql' : 'scan'} } from 'parquet-fetch'`,
    '',
    ...sourceLines(view),
    ...(hasClient ? [`const client = createClient(${literal(client)})`] : []),
    ...(isSql
      ? [
          `const data = ${call('open', source, ...(Object.keys(opened.options).length > 0 ? [opened.options] : []))}`,
          `const rows = ${call('sql', template(withStatement(view, query)), allowed)}${toArray}`,
        ]
      : [`const rows = ${call('scan', source, { ...opened.options, ...query })}${toArray}`]),
    '',
  ]
}

function withStatement({ statement }: View, text: string): string {
  return statement ? `WITH result AS (${endComment(withoutSemicolon(statement.text))})\n${text}` : text
}

/** A module that reads the block of rows at the top of the screen. */
export function rowsSnippet(subject: Subject, { relation, query, offset, decoded }: Result): string {
  const window = { offset: offset || undefined, limit: BLOCK_ROWS }
  const names = shownColumns(relation, query)
  const scan = { columns: String(names) === String(relation.schema.names) ? undefined : names, orderBy: query.sort }
  const asked = relation.dataset && !query.where ? { ...scan, ...window } : selectRows(relation, query, window)
  return [...rowsLines(subject, asked, decoded), 'console.table(rows)', ''].join('\n')
}

export function chartSnippet(subject: Subject, { statement, kind, keyLabel, valueLabel }: Chart): string {
  const isLine = kind === 'line'
  const key = isLine ? "new Date(String(key).replace(/(T[\\d:]+).*/, '$1Z'))" : 'String(key)'
  const mark = isLine
    ? "lineY(points, { x: 'key', y: 'value' })"
    : "barX(points, { x: 'value', y: 'key', sort: { y: '-x' } })"
  const [x, y] = (isLine ? [keyLabel, valueLabel] : [valueLabel, keyLabel]).map((label) => ({ label }))
  return [
    "import * as Plot from '@observablehq/plot'",
    ...rowsLines(subject, statement),
    `const points = rows.map(({ key, value }) => ({\n  key: ${key},\n  value: Number(value ?? NaN),\n}))`,
    `document.body.append(Plot.plot(${literal({ marginLeft: 100, x, y, marks: [new Code(`Plot.${mark}`)] })}))`,
    '',
  ].join('\n')
}
